// What holds a moving body up at each moment, and what its motion needs of that.
#pragma once

#include "host/analysis/inverse_dynamics.h"
#include "host/fit/fit.h"

namespace tumble::scoring {

inline constexpr double kSampleRate = 60;  // Hz

struct Sample {
  Wrench needed;  // see `needed_loads`
  /// The part of that which no forces at the points within reach of a surface can give.
  Wrench unexplained = {};
  double speed = 0;  // the bodies' mean, by mass
  double gap = 0;    // from the body to the nearest surface under it, or 0
  double depth = 0;  // of the body in the floor or a support, or 0
  double slide = 0;  // the speed of the stillest of its lowest parts

  double borne() const;  // see `borne_share`
  /// A foot may still be moving while it takes up a little of the weight.
  double skating() const { return slide * borne() * borne(); }
};

std::vector<Sample> sample_support(const Fit& fit);

/// A load's force and moment as one number, in weights. `size` is the body's relative size.
double load_size(const Wrench& load, double size);

}  // namespace tumble::scoring
