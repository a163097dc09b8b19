#pragma once

#include <string>

#include "host/ragdoll/ragdoll.h"

namespace tumble {

struct MjcfWorld {
  double step_rate, gravity, friction;
};

/// The ragdoll for MuJoCo, on a floor, with the same masses, shapes, joints, motors and colliding
/// pairs. `pose` becomes the keyframe "start". MuJoCo limits a ball joint only by its whole angle
/// from the middle of its range, so there the limit is the widest of the swings and the twist.
std::string to_mjcf(const Ragdoll& ragdoll, const Pose& pose, const MjcfWorld& world);

}  // namespace tumble
