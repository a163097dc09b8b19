// Finds which bones are a human's body parts. Structure decides, within what plain names allow.
#pragma once

#include <map>
#include <optional>

#include "host/model/humanoid.h"
#include "host/motion/calibration.h"
#include "host/skeleton/bone_tree.h"

namespace tumble::humanoid {

/// The bones from which one body takes its motion.
struct PartSource {
  int origin = -1;  // the bone at the body's origin; −1 where the skeleton has none
  int driver = -1;  // the bone that the body rotates with
  Vector offset = Vector::Zero();  // with no origin bone: the origin in the driver's frame
  /// For a hand or a foot: the knuckle or the ball, in the driver's frame. Zero if there is none.
  Vector tip = Vector::Zero();
};

struct Anatomy {
  std::array<PartSource, kPartCount> parts;
  double leg_length = 0;  // in the file's unit
  /// For a game rig: from between the hips to between the shoulders, by the bones' lengths alone.
  std::optional<double> trunk_length;

  /// Each part's origin, and its driver's rotation, in a pose of the bones.
  Pose landmarks(const Pose& bones) const;
};

/// Returns the anatomy, or nothing and the reason if the skeleton is not a human's. `chosen` maps
/// some bodies to bones by name. If it is not empty, or with `insist`, any proportions are accepted
/// and a missing part is an InputError. The poses of `motion` tell left from right.
Guess<std::optional<Anatomy>> find_anatomy(const BoneTree& tree, const std::vector<Pose>& motion,
                                           const std::map<std::string, std::string>& chosen,
                                           bool insist);

/// The anatomy of a skeleton that has SMPL's tree.
Guess<std::optional<Anatomy>> smpl_anatomy(const BoneTree& tree);

/// Whether these landmarks stand straight with the arms straight and out, as in a T or an A.
bool is_rest_like(const Pose& parts);

}  // namespace tumble::humanoid
