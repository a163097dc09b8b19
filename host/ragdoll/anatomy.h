// Which of a skeleton's bones are a human's parts. Structure and motion decide; names are hints.
#pragma once

#include <map>
#include <optional>

#include "host/motion/calibration.h"
#include "host/ragdoll/bone_tree.h"
#include "host/ragdoll/humanoid.h"

namespace tumble::humanoid {

/// Where a body gets its motion.
struct PartSource {
  int origin = -1;  // the bone at the body's origin; −1 where the skeleton has none
  int driver = -1;  // the bone that the body turns with
  Vector offset = Vector::Zero();  // with no origin bone: the origin in the driver's frame
  /// For a hand or a foot: the knuckle or the ball, in the driver's frame. Zero if there is none.
  Vector tip = Vector::Zero();
};

struct Anatomy {
  std::array<PartSource, kPartCount> parts;
  double leg_length = 0;  // in the file's unit

  /// Each part's origin, and its driver's rotation, in a pose of the bones.
  Pose landmarks(const Pose& bones) const;
};

/// Nothing, with the reason, if the skeleton is not a human's. `chosen` gives the bones of some
/// bodies, by name. With any of those, or with `insist`, proportions are no bar, and a skeleton
/// that lacks a part is an InputError.
Guess<std::optional<Anatomy>> find_anatomy(const BoneTree& tree,
                                           const std::map<std::string, std::string>& chosen,
                                           bool insist);

/// Whether these landmarks stand straight with the arms straight and out, as in a T or an A.
bool is_rest_like(const Pose& parts);

}  // namespace tumble::humanoid
