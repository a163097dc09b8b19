// Chooses which bones of a non-human skeleton become bodies. Only lengths are used, so that every
// clip of one skeleton gives the same rig.
#pragma once

#include "host/motion/calibration.h"
#include "host/skeleton/bone_tree.h"

namespace tumble::general {

/// Lengths are in the file's unit.
struct BodyPlan {
  /// The bone at each body's origin, parents first.
  std::vector<int> bones;
  /// The body that each bone is part of. It is −1 for a dummy root, a prop and a control.
  std::vector<int> body_of;
  /// For each bone that ends a chain, where its flesh ends, in its own frame.
  std::vector<Vector> tip;
  /// The length of the longest path through the skeleton, from tip to tip.
  double span = 0;
};

BodyPlan plan_bodies(const BoneTree& tree);

/// Guesses Y, unless the poses stay on a floor across another axis.
Guess<Axis> guess_up(const std::vector<Pose>& poses, const BodyPlan& plan);

}  // namespace tumble::general
