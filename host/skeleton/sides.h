#pragma once

#include "host/motion/calibration.h"
#include "host/skeleton/limb_search.h"

namespace tumble::humanoid {

struct Toe {
  int foot;    // the bone that it moves with
  Vector tip;  // in that bone's frame, or zero if the foot has none
};

/// Orders each pair of limbs left first. Toes point forward and knees bend backward, in `poses`.
/// The toes overrule the bones' names, since a file may be mirrored, and the names overrule the
/// knees. `toes` is in the legs' present order.
Guess<FourLimbs> put_left_first(FourLimbs limbs, const std::array<Toe, 2>& toes,
                                const BoneTree& tree, const std::vector<Pose>& poses);

}  // namespace tumble::humanoid
