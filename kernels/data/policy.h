// A policy: one body's planned motion, and linear feedback about it that carries other bodies.
// docs/reference/planner.md describes the method.
//
// A policy has a row for each control period. Its vectors are in the clip's axes, and its lengths
// are those of a body of human size.
#pragma once

#include "kernels/data/topology.h"
#include "kernels/math/quat.h"

namespace tumble::kernel {

/// A person's radius of gyration about the pelvis, in m. Lengths are scaled to it.
inline constexpr float kHumanGyration = 0.36F;

/// How many numbers tell the feedback how a character differs from the planned one. The first
/// is a constant, which the regression needs and the gains ignore.
inline constexpr int kTraits = 12;
/// The root's position, velocity, rotation and angular velocity.
inline constexpr int kRootCoordinates = 12;

/// A body of the plan, at the start of a period. The kernels read this in groups of four floats.
struct PlannedBody {
  float angle;  // of a hinge, as is `rate`
  Vec3<float> pos;
  float rate;
  Vec3<float> vel;
  Quat<float> quat;
  float mass_share;
  Vec3<float> angular_velocity;
};
inline constexpr int kPlannedBodyWidth = sizeof(PlannedBody) / sizeof(float);

/// Where things are in a row, in floats. A row holds the planned bodies, the motors' targets at the
/// period's start and after each of its frames, and a line of gains for each control.
///
/// The gains' inputs are the deviation from the plan in each coordinate, the last period's
/// controls, and the traits. A control is an offset to a motor's target about one axis.
struct PolicyLayout {
  int coordinates;
  int first_trait;
  int inputs;  // padded to groups of four
  int targets, gains, row;

  TUMBLE_INLINE PolicyLayout(const RigSize& rig, int frames_per_period)
      : coordinates(kRootCoordinates + 2 * rig.controls),
        first_trait(coordinates + rig.controls),
        inputs((first_trait + kTraits + 3) / 4 * 4),
        targets(rig.bodies * kPlannedBodyWidth),
        gains(targets + (frames_per_period + 1) * 4 * rig.bodies),
        row(gains + rig.controls * inputs) {}
};

/// Where a body's rotation, and then its angular velocity, are among the coordinates.
TUMBLE_INLINE int first_coordinate(const Topology& rig, int b) {
  return b == 0 ? 6 : kRootCoordinates + 2 * rig.first_control[b];
}

struct PolicyRows {
  const float* rows = nullptr;
  int frames = 0;  // that the policy covers. There is also a row for frame `frames`
};

template <class R>
struct FeedbackModel {
  R scale;  // takes the character's lengths to the policy's
  R trait[kTraits];
};

/// A control ramps from `last` to `next` over a period.
template <class R>
struct ControlState {
  R last, next;
  R offset;  // of the motor's target, lagged so that the torque follows the ramp
};

/// A character has strayed when its distance from the plan passes this, in m. See `plan_distance`.
inline constexpr float kStrayDistance = 0.15F;

}  // namespace tumble::kernel
