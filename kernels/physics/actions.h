// Motor targets that are given frame by frame, in place of the clip's.
#pragma once

#include "kernels/data/character.h"
#include "kernels/physics/clock.h"

namespace tumble::kernel {

/// An action is a joint's target at the end of a frame, and the steady spin that takes it there. So
/// it alone gives all the control over that frame. `left` steps follow the coming one.
template <class R>
TUMBLE_STAGE void aim_motors(const Character<R>& c, int left, const Clock<R>& clock) {
  const R back = clock.h * static_cast<float>(-left);
  for (int b = 1; b < c.rig->bodies; ++b) {
    const JointTarget<R>& action = c.action[b];
    c.motor_aim[b] = {small_rotation(action.spin * back) * action.quat, action.spin};
  }
}

/// `own` where the joint has an action, and otherwise the clip's target.
template <class R>
TUMBLE_INLINE JointTarget<R> unless_idle(const Character<R>& c, int b, const JointTarget<R>& own) {
  const Mask<R> acts = dot(c.action[b].quat, c.action[b].quat) > R(0);
  const JointTarget<R>& clip = c.joint_target[b];
  return {{select(acts, own.quat.w, clip.quat.w), select(acts, own.quat.v, clip.quat.v)},
          select(acts, own.spin, clip.spin)};
}

template <class R>
TUMBLE_STAGE void aim_idle_motors(const Character<R>& c) {
  for (int b = 1; b < c.rig->bodies; ++b) {
    c.motor_aim[b] = unless_idle(c, b, c.motor_aim[b]);
  }
}

/// Each lane's row of `Batch::actions`.
template <class R>
TUMBLE_STAGE void read_actions(const Character<R>& c, const float* const* rows) {
  for (int b = 0; b < c.rig->bodies; ++b) {
    c.action[b] = {load_fours<R>(rows, 8 * b), load_fours<R>(rows, 8 * b + 4).v};
  }
}

}  // namespace tumble::kernel
