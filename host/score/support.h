// What holds a moving body up at each moment, and what its motion needs of that.
#pragma once

#include "host/analysis/inverse_dynamics.h"
#include "host/fit/fit.h"

namespace tumble::scoring {

inline constexpr double kSampleRate = 60;  // Hz

/// A body's size beside an adult's, by which tolerances are scaled.
double relative_size(const Ragdoll& ragdoll);

/// A point of the body that is near enough to a surface to bear load.
struct Contact {
  int point;
  Vector arm;       // from the centre of mass
  Vector normal;    // the surface's
  double nearness;  // from 1 on the surface, down to 0 out of reach
};

struct Sample {
  Pose pose;
  Vector centre = Vector::Zero();  // of mass
  /// The force and moment that the motion needs from outside, about the centre of mass, in weights.
  Wrench needed = {};
  double speed = 0;  // the bodies' mean, by mass

  std::vector<Contact> contacts = {};
  double gap = 0;    // from the body to the nearest surface under it, or 0
  double depth = 0;  // of the body in the floor or a support, or 0
  double slide = 0;  // the speed of the stillest of its lowest parts

  /// The share of its weight that the body needs borne, up to 1. It is 0 in a true flight.
  double borne() const { return std::clamp(needed.force.z(), 0.0, 1.0); }
  /// A foot may still be moving while it takes up a little of the weight.
  double skating() const { return slide * borne() * borne(); }
};

std::vector<Sample> sample_support(const Fit& fit);

/// How far a body's shapes may be from the real part's, in metres.
double slack_of(const Fit& fit, int body);

struct SurfaceMotion {
  Vector velocity;  // of the body's surface under a point, which is zero where a round shape rolls
  double turning;   // the body's angular speed
};

SurfaceMotion surface_motion(const std::vector<Sample>& samples, int k, const FloorPoint& point);

/// For each sample, the part of `needed` that no forces at its contacts can give, within friction.
std::vector<Wrench> unexplained_loads(const std::vector<Sample>& samples, double size);

/// A load's force and moment as one number, in weights.
double load_size(const Wrench& load, double size);

}  // namespace tumble::scoring
