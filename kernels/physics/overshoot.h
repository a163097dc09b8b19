// An impact can throw a joint at a limit that looked far when the step began, or along a curved
// limit and out of it. This stage predicts each fast joint's gap to its limit after the step, from
// the solved ω + h·α. The limit gets a firm row, and the step is solved again, if
//
//   next gap < min(present gap, −kMaxOvershoot)
#pragma once

#include "kernels/physics/kinematics.h"
#include "kernels/physics/limits.h"

namespace tumble::kernel {

/// One row cannot hold a swing that leaves sideways, so the joint is also slowed: each round adds
/// this multiple of its inertia to its implicit damping.
inline constexpr float kSwingBraking = 1;

/// Starts the row again, firmly, in the lanes where the joint `overshoots` the limit.
template <class R>
TUMBLE_INLINE void restart_limit(LimitRow<R>& row, bool& is_listed, const LimitGap<R>& limit,
                                 const Mask<R>& overshoots, const Vec3<R>& velocity,
                                 const Clock<R>& clock) {
  if (!is_listed) {
    row = {Vec3<R>::zero(), R(0), R(0), R(0), R(0)};
    is_listed = true;
  }
  row = {select(overshoots, limit.axis, row.axis),
         select(overshoots, R(-kFirmLimitInertia), row.inertia),
         select(overshoots, limit_bias(limit.gap, dot(limit.axis, velocity), clock), row.bias),
         select(overshoots, max(row.trial, R(0)), row.trial),
         select(overshoots, R(0), row.residual)};
}

/// Whether the margin to a limit falls too far below zero.
template <class R>
TUMBLE_INLINE Mask<R> goes_too_far(const Like<R>& margin, const Like<R>& next_margin) {
  return next_margin < min(margin, R(-kMaxOvershoot));
}

/// These two return the lanes, among the `fast`, in which the joint would overshoot. `next` is its
/// velocity after the step.
template <class R>
TUMBLE_INLINE Mask<R> catch_hinge(const Character<R>& c, int b, const Mask<R>& fast,
                                  const Vec3<R>& next, const Clock<R>& clock) {
  const LimitGap<R> limit =
      range_gap(c.joint_model[b], c.body[b].hinge_axis, c.body[b].angle, R(1));
  const Mask<R> overshoots =
      fast & goes_too_far<R>(limit.gap, madd(dot(limit.axis, next), clock.h, limit.gap));
  if (any<R>(overshoots)) {
    restart_limit(c.joint[b].twist, c.solve[b].joint.value.twist, limit, overshoots,
                  joint_velocity(c, b), clock);
  }
  return overshoots;
}

template <class R>
TUMBLE_INLINE Mask<R> catch_ball(const Character<R>& c, int b, const Mask<R>& fast,
                                 const Vec3<R>& next, const Clock<R>& clock) {
  const JointModel<R>& joint = c.joint_model[b];
  const Vec3<R> rotation_step = limit_length(next * clock.h, R(2 * kMaxRotationPerStep));
  const JointBend<R> after =
      measure_bend(c, b, renormalized(small_rotation(rotation_step) * c.body[b].quat));
  const R swing_margin = after.swing_margin;
  const R twist_left = twist_margin(joint, after.twist);
  const Mask<R> is_past = fast & (min(swing_margin, twist_left) < R(-kMaxOvershoot));
  if (!any<R>(is_past)) {
    return is_past;
  }

  const JointBend<R> now = measure_bend(c, b, c.body[b].quat);
  const Vec3<R> velocity = joint_velocity(c, b);
  JointRows& rows = c.solve[b].joint.value;
  const Mask<R> swings = fast & goes_too_far<R>(now.swing_margin, swing_margin);
  if (any<R>(swings)) {
    restart_limit(c.joint[b].swing, rows.swing, swing_gap(now), swings, velocity, clock);
    const R inertia = dot(rotation_step, rotation_step) /
                      max(dot(rotation_step, c.solve[b].k * rotation_step), R(kTiny));
    damp_joint(c, b, swings, inertia * clock.rate * kSwingBraking);
  }
  const Mask<R> twists = fast & goes_too_far<R>(twist_margin(joint, now.twist), twist_left);
  if (any<R>(twists)) {
    restart_limit(c.joint[b].twist, rows.twist, twist_gap(joint, now), twists, velocity, clock);
  }
  return swings | twists;
}

/// Returns a positive number in lanes that must be solved again. `is_free` marks the lanes in which
/// the solver may move a joint.
template <class R, class IsFree>
TUMBLE_STAGE R catch_overshoots(const Character<R>& c, const IsFree& is_free,
                                const Clock<R>& clock) {
  return sum<R>(c.count.bodies, [&](int b) -> R {
    const Joint type = c.link(b).joint;
    if (type != Joint::kBall && type != Joint::kHinge) {
      return R(0);
    }
    const Vec3<R> next = madd(joint_acceleration(c, b), clock.h, joint_velocity(c, b));
    const R clearance = type == Joint::kBall ? c.joint_memory[b].clearance : R(0);
    const R safe_speed = (max(clearance, R(0)) + kMaxOvershoot) * clock.rate;
    const Mask<R> is_fast = dot(next, next) > safe_speed * safe_speed;
    if (!any<R>(is_fast)) {
      return R(0);
    }
    const Mask<R> fast = is_fast & is_free(b);
    return one_where<R>(type == Joint::kHinge ? catch_hinge(c, b, fast, next, clock)
                                              : catch_ball(c, b, fast, next, clock));
  });
}

}  // namespace tumble::kernel
