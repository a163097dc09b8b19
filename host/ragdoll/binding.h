// How a clip's bones hang on its ragdoll's bodies, so that simulated motion can go back to them.
#pragma once

#include "host/motion/calibration.h"
#include "host/ragdoll/ragdoll.h"

namespace tumble {

/// A bone's fitted pose, which is its mean over the clip.
struct Binding {
  /// The body that it turns with. The first bone of a body is at its origin. It is −1 for a bone
  /// that no body depends on, such as a finger, and for those above the root body.
  int body = -1;
  Rotation rotation = Rotation::Identity();  // in that body's frame, or else in its parent's
  Vector translation = Vector::Zero();       // in its parent's frame, in the file's unit
  bool has_positions = false;                // whether the clip has such channels for it
};

/// `motion` starts at the calibration's first row. The bodies are at the bones `origins`, and turn
/// with the bones `drivers`.
std::vector<Binding> bind_bones(const Clip& clip, const Calibration& calibration,
                                const Ragdoll& ragdoll, const Trajectory& motion,
                                const std::vector<int>& origins, std::vector<int> drivers);

}  // namespace tumble
