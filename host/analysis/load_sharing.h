// Shares the force and the moment that a motion needs among its contacts, by least squares within
// their friction cones.
#pragma once

#include <functional>

#include "host/analysis/inverse_dynamics.h"
#include "host/analysis/thresholds.h"

namespace tumble {

/// Forces are in body weights.
struct LoadContact {
  int point, body;
  Vector arm;  // from the centre of mass
  Vector normal;
  double penalty;  // the weight of its squared force
  Vector force = Vector::Zero();
};

struct LoadSample {
  Wrench needed;                           // about the centre of mass
  std::vector<LoadContact> contacts = {};  // in the order of their bodies

  /// The part of `needed` that the contacts' forces do not give.
  Wrench unexplained() const;
};

/// Calls `make` for each of `count` samples, sets their contacts' forces, and hands each to `take`
/// in order. Only a bounded number of samples is in memory at once.
void share_loads(int count, const thresholds::SharingWeights& weights,
                 const std::function<LoadSample(int)>& make,
                 const std::function<void(int, const LoadSample&)>& take);

}  // namespace tumble
