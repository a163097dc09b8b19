// Finds a pair of legs and a pair of arms in a skeleton, from its proportions.
#pragma once

#include <array>
#include <optional>

#include "host/skeleton/bone_tree.h"

namespace tumble::humanoid {

/// The bones at the hip, knee and ankle, or the shoulder, elbow and wrist, of two limbs. Which of
/// them is the left is not yet known.
struct LimbPair {
  std::array<std::array<int, 3>, 2> joints{};
  int hub = -1;               // the bone at which the two limbs branch
  double length = 0;          // from the first joint to the third
  bool named = false;         // whether the three bones' names agree
  bool defies_names = false;  // whether three other bones have a limb's names
  double misfit = 0;          // squared standard deviations from human proportions
};

struct FourLimbs {
  LimbPair legs, arms;
  double misfit = 0;
};

/// The likeliest four limbs, however unlike a human's they are.
std::optional<FourLimbs> find_limbs(const BoneTree& tree);

Vector pair_centre(const Pose& pose, const LimbPair& pair, int joint);

}  // namespace tumble::humanoid
