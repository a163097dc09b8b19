// Joint limits. Each is a frictionless contact about an axis n, iterated as in contacts.h, with an
// inertia J·n·nᵀ in the joint's implicit term where a contact has a mass.
//
// A ball joint's rotation is a twist about Z and a swing a about an axis u, which takes Z to the
// bone's direction b. With L(ψ) the radius of the limit's ellipse toward u, the swing's gap L − a
// opens about (L′/sin a)·(b × u) − u. Twist opens about the bisector of Z and b, faster by
// 1/cos(a/2).
//
// A load λ on an edge of curvature κ acts along that edge as a spring of stiffness λ·κ. Left
// explicit, it would shake a hand or a foot that is pressed into the ellipse's tip out of its
// limit. So the joint also gets the damping h·λ·κ, as implicit Euler would give it.
#pragma once

#include "kernels/math/trig.h"
#include "kernels/physics/ground.h"

namespace tumble::kernel {

inline constexpr float kLimitMargin = 0.03F;     // rad, beyond the angle that a joint closes
inline constexpr float kLimitCorrection = 0.5F;  // of the overshoot, each step
inline constexpr float kMaxLimitSpeed = 10;      // rad/s
/// A step that would take a joint this far past a limit, in rad, is solved again.
inline constexpr float kMaxOvershoot = 0.07F;
/// The fraction of a measured gap that a joint may rotate through before it is measured again.
inline constexpr float kTrustedClearance = 0.75F;
// J, as multiples of the joint's own inertia about n.
inline constexpr float kFirmLimitInertia = 2;
inline constexpr float kIdleLimitInertia = 0.1F;

/// `gap` is the angle left before a limit. It opens as the joint rotates about `axis`.
template <class R>
struct LimitGap {
  Vec3<R> axis;
  R gap;
};

template <class R>
TUMBLE_INLINE R twist_margin(const JointModel<R>& joint, const R& angle) {
  return min(angle - joint.twist_low, joint.twist_high - angle);
}

/// Only the nearer end of a range can act in a step.
template <class R>
TUMBLE_INLINE LimitGap<R> range_gap(const JointModel<R>& joint, const Vec3<R>& axis, const R& angle,
                                    const R& leverage) {
  const R sign = select(angle - joint.twist_low < joint.twist_high - angle, R(1), R(-1));
  return {axis * sign, twist_margin(joint, angle) * leverage};
}

/// Splits a ball joint's rotation into its twist and its swing.
template <class R>
TUMBLE_INLINE void split_rotation(const Character<R>& c, int b, const Quat<R>& child,
                                  JointBend<R>& bend) {
  const JointModel<R>& joint = c.joint_model[b];
  const Quat<R> frame = c.body[c.parent(b)].quat * joint.parent_frame;
  const Quat<R> raw = conjugate(frame) * (child * joint.child_frame);
  const Quat<R> q = negate_where(raw.w < R(0), raw);
  const R cos_half = sqrt(madd(q.w, q.w, madd(q.v.z, q.v.z, R(kTiny))));
  const R sin_half = sqrt(madd(q.v.x, q.v.x, madd(q.v.y, q.v.y, R(kTiny))));
  const R over_both = R(1) / (cos_half * sin_half);
  // With no swing there is no direction, and any will do: the limit is then far.
  const Mask<R> swung = sin_half > R(1e-5F);
  bend.frame = frame;
  bend.cos_half = cos_half;
  bend.sin_half = sin_half;
  bend.ux = select(swung, nmadd(q.v.y, q.v.z, q.w * q.v.x) * over_both, R(1));
  bend.uy = select(swung, madd(q.v.x, q.v.z, q.w * q.v.y) * over_both, R(0));
  bend.twist = half_plane_angle<R>(q.v.z, q.w) * 2.0F;
}

/// Compares the swing with the limit's ellipse. Call `split_rotation` first.
template <class R>
TUMBLE_INLINE void measure_swing(const JointModel<R>& joint, JointBend<R>& bend) {
  const R xx = joint.swing_x * joint.swing_x;
  const R yy = joint.swing_y * joint.swing_y;
  const R over_ellipse = R(1) / madd(bend.ux * bend.ux, yy, bend.uy * bend.uy * xx);
  const R radius = joint.swing_x * joint.swing_y * sqrt(over_ellipse);
  const R slope = radius * over_ellipse * bend.ux * bend.uy * (yy - xx);
  bend.radius = radius;
  bend.lean = slope / max(bend.cos_half * bend.sin_half * 2.0F, R(0.1F));
  bend.swing_margin = nmadd(half_plane_angle<R>(bend.sin_half, bend.cos_half), R(2), radius);
}

template <class R>
TUMBLE_INLINE JointBend<R> measure_bend(const Character<R>& c, int b, const Quat<R>& child) {
  JointBend<R> bend;
  split_rotation(c, b, child, bend);
  measure_swing(c.joint_model[b], bend);
  return bend;
}

template <class R>
TUMBLE_INLINE LimitGap<R> swing_gap(const JointBend<R>& bend) {
  const auto& [frame, cos_half, sin_half, ux, uy, twist, radius, lean, swing_margin] = bend;
  const R norm = R(1) / sqrt(madd(lean, lean, R(1)));
  const R cos_swing = nmadd(sin_half + sin_half, sin_half, R(1));
  const Vec3<R> across{-cos_swing * uy, cos_swing * ux, cos_half * sin_half * 2.0F};
  return {rotate(frame, madd(across, lean, Vec3<R>{-ux, -uy, R(0)})) * norm, swing_margin * norm};
}

/// κ, in 1/rad. An ellipse's is p³/(a·b)², where p is the distance from its centre to its tangent.
template <class R>
TUMBLE_INLINE R swing_curvature(const JointModel<R>& joint, const JointBend<R>& bend) {
  const R p = bend.radius / sqrt(madd(bend.lean, bend.lean, R(1)));
  const R ab = joint.swing_x * joint.swing_y;
  return p * p * p / (ab * ab);
}

template <class R>
TUMBLE_INLINE LimitGap<R> twist_gap(const JointModel<R>& joint, const JointBend<R>& bend) {
  const Vec3<R> bisector{bend.sin_half * bend.uy, -bend.sin_half * bend.ux, bend.cos_half};
  return range_gap(joint, rotate(bend.frame, bisector), bend.twist, bend.cos_half);
}

template <class R>
TUMBLE_INLINE R overshoot(const JointModel<R>& joint, const JointBend<R>& bend) {
  return -min(bend.swing_margin, twist_margin(joint, bend.twist));
}

/// s with no acceleration, for a gap that opens at the rate `opening`.
template <class R>
TUMBLE_INLINE R limit_bias(const R& gap, const R& opening, const Clock<R>& clock) {
  return (opening + closing_allowance<R>(gap, clock, R(kLimitCorrection), R(kMaxLimitSpeed))) *
         clock.rate;
}

/// Starts the row, and returns whether any lane is near enough to the limit to need it.
template <class R>
TUMBLE_INLINE bool start_limit(LimitRow<R>& row, const LimitGap<R>& limit, const Vec3<R>& velocity,
                               const R& last_load, const R& margin, const Clock<R>& clock) {
  const R opening = dot(limit.axis, velocity);
  const Mask<R> near = madd(min(opening, R(0)), clock.h * kLookAhead, limit.gap) < margin;
  if (!any<R>(near)) {
    return false;
  }
  const R bias = limit_bias(limit.gap, opening, clock);
  const R load = select(near, last_load, R(0));
  const Mask<R> loaded = load > R(0);
  const Mask<R> carries = loaded | (bias < R(0));
  const R ratio = select(near, select(carries, R(-kFirmLimitInertia), R(-kIdleLimitInertia)), R(0));
  row = {limit.axis, ratio, bias, load, select(carries, R(0), bias)};
  return true;
}

/// Starts a hinge's limit. For a ball joint, finds whether it may have come near one since it was
/// last measured.
template <class R>
TUMBLE_INLINE void screen_joint(const Character<R>& c, int b, const Clock<R>& clock) {
  const BodyState<R>& body = c.body[b];
  JointMemory<R>& memory = c.joint_memory[b];
  JointRows& rows = c.solve[b].joint.value;
  if (c.link(b).joint == Joint::kHinge) {
    const LimitGap<R> limit = range_gap(c.joint_model[b], body.hinge_axis, body.angle, R(1));
    rows.twist = start_limit(c.joint[b].twist, limit, joint_velocity(c, b), memory.twist_load,
                             R(kLimitMargin), clock);
    if (rows.twist) {
      c.body_memory[b].limit_overshoot = max(c.body_memory[b].limit_overshoot, -limit.gap);
    }
  } else if (c.link(b).joint == Joint::kBall) {
    memory.clearance = nmadd(length(joint_velocity(c, b)), clock.h * kLookAhead, memory.clearance);
    rows.may_reach_limit = any<R>(memory.clearance < R(kLimitMargin));
  }
}

/// Adds to a joint's damping, for this step.
template <class R>
TUMBLE_INLINE void damp_joint(const Character<R>& c, int b, const Mask<R>& where,
                              const Like<R>& damping) {
  Vec3<R>& torque = c.dynamics[b].free_torque;
  torque = select(where, nmadd(joint_velocity(c, b), damping, torque), torque);
  c.joint[b].added_damping = c.joint[b].added_damping + select(where, damping, R(0));
}

template <class R>
TUMBLE_INLINE void start_ball_limits(const Character<R>& c, int b, const Clock<R>& clock) {
  const JointModel<R>& joint = c.joint_model[b];
  const JointBend<R>& bend = c.solve[b].bend;
  JointMemory<R>& memory = c.joint_memory[b];
  JointRows& rows = c.solve[b].joint.value;
  const LimitGap<R> swing = swing_gap(bend);
  const LimitGap<R> twist = twist_gap(joint, bend);
  const Vec3<R> velocity = joint_velocity(c, b);
  // A lane that did not ask for the measurement takes nothing from it.
  const Mask<R> asked = memory.clearance < R(kLimitMargin);
  const R margin = select(asked, R(kLimitMargin), R(-kFar));
  rows.swing = start_limit(c.joint[b].swing, swing, velocity, memory.swing_load, margin, clock);
  rows.twist = start_limit(c.joint[b].twist, twist, velocity, memory.twist_load, margin, clock);
  if (rows.swing) {
    const R load = c.joint[b].swing.trial;
    damp_joint(c, b, load > R(0), load * swing_curvature(joint, bend) * clock.h);
  }
  R& worst = c.body_memory[b].limit_overshoot;
  worst = select(asked, max(worst, overshoot(joint, bend)), worst);
  // Away from the edge the ellipse's gap is only a slope, so the narrower half-axis bounds it.
  const R nearest = min(min(swing.gap, twist.gap), min(joint.swing_x, joint.swing_y));
  memory.clearance = select(asked, nearest * kTrustedClearance, memory.clearance);
}

/// Ball joints go through short loops, so that a CPU can overlap their long chains of roots and
/// quotients.
template <class R>
TUMBLE_STAGE void find_limits(const Character<R>& c, const Clock<R>& clock) {
  const auto each_candidate = [&](const auto& work) {
    each_body(c, [&](int b) {
      if (c.solve[b].joint.value.may_reach_limit) {
        work(b);
      }
    });
  };
  each_body(c, [&](int b) { screen_joint(c, b, clock); });
  each_candidate([&](int b) { split_rotation(c, b, c.body[b].quat, c.solve[b].bend); });
  each_candidate([&](int b) { measure_swing(c.joint_model[b], c.solve[b].bend); });
  each_candidate([&](int b) { start_ball_limits(c, b, clock); });
}

/// Calls `work` with each of a joint's limit rows.
template <class R, class Work>
TUMBLE_INLINE void each_limit(const Character<R>& c, int b, const Work& work) {
  const JointRows rows = c.solve[b].joint.value;
  if (rows.swing) {
    work(c.joint[b].swing);
  }
  if (rows.twist) {
    work(c.joint[b].twist);
  }
}

/// Sets J and the first y of a row that has been started, from the joint's inertia about its axis.
template <class R>
TUMBLE_INLINE void size_limit(LimitRow<R>& row, const Like<R>& joint_inertia) {
  const Mask<R> is_new = row.inertia < R(0);
  row.inertia = select(is_new, -row.inertia * joint_inertia, row.inertia);
  row.trial = select(is_new, nmadd(row.inertia, row.residual, row.trial), row.trial);
}

/// Moves y by `relaxation` times the residual. Returns the part of f that does not depend on the
/// acceleration.
template <class R>
TUMBLE_INLINE R update_limit(LimitRow<R>& row, const R& relaxation) {
  row.trial = madd(row.residual, relaxation, row.trial);
  return nmadd(row.inertia, row.bias, abs(row.trial));  // 2λ − y is |y|
}

/// Sets the residual from the joint's acceleration, and returns it.
template <class R>
TUMBLE_INLINE R measure_limit(LimitRow<R>& row, const Vec3<R>& accel) {
  row.residual = nmadd(add_dot(row.bias, row.axis, accel), row.inertia, max(-row.trial, R(0)));
  return row.residual;
}

/// How far a joint is now past its limits, or a negative number.
template <class R>
TUMBLE_INLINE R joint_overshoot(const Character<R>& c, int b, bool is_keyframed) {
  const Joint type = c.link(b).joint;
  if (type == Joint::kHinge && !is_keyframed) {
    return -twist_margin(c.joint_model[b], c.body[b].angle);
  }
  if (type == Joint::kHinge) {
    return -twist_margin(c.joint_model[b], measure_bend(c, b, c.body[b].quat).twist);
  }
  // A joint that had a clearance can have passed its limit only by what `catch_overshoots` allows.
  const Mask<R> is_near = c.joint_memory[b].clearance < R(kLimitMargin + kMaxOvershoot);
  if (type != Joint::kBall || !any<R>(is_near)) {
    return R(0);
  }
  return select(is_near, overshoot(c.joint_model[b], measure_bend(c, b, c.body[b].quat)), R(0));
}

}  // namespace tumble::kernel
