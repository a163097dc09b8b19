// Which bones of any skeleton become bodies. It goes by lengths alone, so that every clip of one
// skeleton gives one rig.
#pragma once

#include "host/motion/calibration.h"
#include "host/ragdoll/bone_tree.h"

namespace tumble::general {

/// Lengths are in the file's unit.
struct BodyPlan {
  /// The bone at each body's origin, parents first.
  std::vector<int> bones;
  /// The body that each bone is part of. It is −1 for a dummy root, a prop and a control.
  std::vector<int> body_of;
  /// For each bone that ends a chain, where its flesh ends, in its own frame.
  std::vector<Vector> tip;
  /// The longest way through the skeleton, from tip to tip.
  double span = 0;
};

BodyPlan plan_bodies(const BoneTree& tree);

/// Y, unless the poses keep to a floor on another axis.
Guess<Axis> guess_up(const std::vector<Pose>& poses, const BodyPlan& plan);

}  // namespace tumble::general
