// Shares the force and moment that a motion needs among its contacts. See ground_loads.h.
#pragma once

#include <vector>

#include "host/motion/geometry.h"

namespace tumble {

/// Forces are in body weights.
struct LoadContact {
  int point, body;
  Vector arm;      // from the centre of mass
  double penalty;  // the weight of its squared force
  double level;
  Vector force = Vector::Zero();
};

struct LoadKey {
  Vector force, moment;                    // that the motion needs, about the centre of mass
  std::vector<LoadContact> contacts = {};  // in the order of their bodies
};

inline constexpr int kLoadRounds = 300;
/// A key's forces do not depend on keys that are further away than this: two for each round.
inline constexpr int kLoadReach = 2 * kLoadRounds;

/// Sets each contact's force.
void solve_loads(std::vector<LoadKey>& keys, std::size_t bodies);

}  // namespace tumble
