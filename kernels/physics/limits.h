// Joint limits. Each is a frictionless contact about an axis n, iterated as in floor.h, with an
// inertia J·n·nᵀ in the joint's implicit term where a floor contact has a mass.
#pragma once

#include "kernels/math/trig.h"
#include "kernels/physics/floor.h"

namespace tumble::kernel {

inline constexpr float kLimitMargin = 0.03F;     // rad, beyond the angle that a joint closes
inline constexpr float kLimitCorrection = 0.5F;  // of the overshoot, each step
inline constexpr float kMaxLimitSpeed = 10;      // rad/s
// J, as multiples of the joint's own inertia about n.
inline constexpr float kFirmLimitInertia = 2;
inline constexpr float kIdleLimitInertia = 0.1F;

/// `gap` is the angle left before the limit, and it opens at `axis`·`relative_spin`.
template <class R>
TUMBLE_INLINE void start_limit(LimitRow<R>& row, const Vec3<R>& axis, const Like<R>& gap,
                               const Vec3<R>& relative_spin, const R& last_load, const R& margin,
                               const Clock<R>& clock) {
  const R opening = dot(axis, relative_spin);
  const Mask<R> near = madd(min(opening, R(0)), clock.h * 1.5F, gap) < margin;
  row.engaged.value = any(near) ? 1 : 0;
  const R allowance = closing_allowance<R>(gap, clock, kLimitCorrection, kMaxLimitSpeed);
  const R coasting = (opening + allowance) * clock.rate;
  const R load = select(near, last_load, R(0));
  const Mask<R> loaded = load > R(0);
  const Mask<R> carries = loaded | (coasting < R(0));
  row.axis = axis;
  row.inertia = select(near, select(carries, R(kFirmLimitInertia), R(kIdleLimitInertia)), R(0));
  row.coasting = coasting;
  row.load = load;
  row.trial = select(carries, R(0), coasting);  // the s it expects, until `size_limit` knows J
}

/// Only the nearer end of a range can act in a step. Returns the gap.
template <class R>
TUMBLE_INLINE R start_range_limit(LimitRow<R>& row, const JointModel<R>& joint, const Vec3<R>& axis,
                                  const R& angle, const R& leverage, const Vec3<R>& relative_spin,
                                  const R& last_load, const R& margin, const Clock<R>& clock) {
  const R above = angle - joint.twist_low;
  const R below = joint.twist_high - angle;
  const R sign = select(above < below, R(1), R(-1));
  const R gap = min(above, below) * leverage;
  start_limit(row, axis * sign, gap, relative_spin, last_load, margin, clock);
  return gap;
}

// Ball joints go through three short loops, so that the processor can overlap their long chains of
// roots and quotients.

/// Starts the hinges' limits, and lists the ball joints that may have come near theirs since they
/// were last measured. Returns their count.
template <class R>
TUMBLE_STAGE int list_doubtful_joints(const Character<R>& c, const Clock<R>& clock, bool enabled) {
  const Topology& rig = *c.rig;
  int count = 0;
  for (int b = 1; b < rig.bodies; ++b) {
    const BodyState<R>& body = c.body[b];
    const Vec3<R> relative_spin = body.spin - c.body[rig.parent[b]].spin;
    JointMemory<R>& memory = c.joint_memory[b];
    c.limits[b].swing.engaged.value = c.limits[b].twist.engaged.value = 0;
    if (enabled && rig.joint[b] == Joint::kHinge) {
      start_range_limit(c.limits[b].twist, c.joint_model[b], body.hinge_axis, body.angle, R(1),
                        relative_spin, memory.twist_load, R(kLimitMargin), clock);
    } else if (enabled && rig.joint[b] == Joint::kBall) {
      memory.clearance = nmadd(length(relative_spin), clock.h * 1.5F, memory.clearance);
      c.bend[count].body.value = b;
      count += any(memory.clearance < R(kLimitMargin)) ? 1 : 0;
    }
  }
  return count;
}

/// Splits each listed joint's rotation into a twist about Z and a swing about u.
template <class R>
TUMBLE_STAGE void measure_bends(const Character<R>& c, int count) {
  for (int i = 0; i < count; ++i) {
    JointBend<R>& bend = c.bend[i];
    const int b = bend.body.value;
    const JointModel<R>& joint = c.joint_model[b];
    const Quat<R> frame = c.body[c.rig->parent[b]].quat * joint.parent_frame;
    const Quat<R> raw = conjugate(frame) * (c.body[b].quat * joint.child_frame);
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
  for (int i = 0; i < count; ++i) {
    JointBend<R>& bend = c.bend[i];
    const JointModel<R>& joint = c.joint_model[bend.body.value];
    const R xx = joint.swing_x * joint.swing_x;
    const R yy = joint.swing_y * joint.swing_y;
    const R over_ellipse = R(1) / madd(bend.ux * bend.ux, yy, bend.uy * bend.uy * xx);
    const R radius = joint.swing_x * joint.swing_y * sqrt(over_ellipse);
    const R slope = radius * over_ellipse * bend.ux * bend.uy * (yy - xx);
    bend.lean = slope / max(bend.cos_half * bend.sin_half * 2.0F, R(0.1F));
    bend.swing_room = nmadd(half_plane_angle<R>(bend.sin_half, bend.cos_half), R(2), radius);
  }
}

/// For a swing a about u that takes Z to the bone's direction b, and the ellipse's radius L(ψ)
/// toward u, the gap L − a opens about (L′/sin a)·(b × u) − u. Twist opens about the bisector of Z
/// and b, faster by 1/cos(a/2).
template <class R>
TUMBLE_STAGE void start_ball_limits(const Character<R>& c, int count, const Clock<R>& clock) {
  for (int i = 0; i < count; ++i) {
    const auto& [frame, cos_half, sin_half, ux, uy, twist, lean, swing_room, body] = c.bend[i];
    const int b = body.value;
    const R norm = R(1) / sqrt(madd(lean, lean, R(1)));
    const R cos_swing = nmadd(sin_half + sin_half, sin_half, R(1));
    const Vec3<R> across{-cos_swing * uy, cos_swing * ux, cos_half * sin_half * 2.0F};
    const Vec3<R> swing_axis = rotate(frame, madd(across, lean, Vec3<R>{-ux, -uy, R(0)})) * norm;
    const Vec3<R> twist_axis = rotate(frame, Vec3<R>{sin_half * uy, -sin_half * ux, cos_half});
    const Vec3<R> relative_spin = c.body[b].spin - c.body[c.rig->parent[b]].spin;

    // A lane that did not ask for this takes nothing from it.
    JointMemory<R>& memory = c.joint_memory[b];
    const Mask<R> asked = memory.clearance < R(kLimitMargin);
    const R margin = select(asked, R(kLimitMargin), R(-1e30F));
    const R swing_gap = swing_room * norm;
    start_limit(c.limits[b].swing, swing_axis, swing_gap, relative_spin, memory.swing_load, margin,
                clock);
    const R twist_gap =
        start_range_limit(c.limits[b].twist, c.joint_model[b], twist_axis, twist, cos_half,
                          relative_spin, memory.twist_load, margin, clock);
    // Away from the edge the ellipse's gap is only a slope, so the narrower half-axis bounds it.
    const R narrowest = min(c.joint_model[b].swing_x, c.joint_model[b].swing_y);
    memory.clearance =
        select(asked, min(min(swing_gap, twist_gap), narrowest) * 0.75F, memory.clearance);
  }
}

template <class R>
TUMBLE_INLINE void find_limits(const Character<R>& c, const Clock<R>& clock, bool enabled) {
  const int count = list_doubtful_joints(c, clock, enabled);
  measure_bends(c, count);
  start_ball_limits(c, count, clock);
}

/// Sets J and the first y, once the joint's inertia about the axis is known.
template <class R>
TUMBLE_INLINE void size_limit(LimitRow<R>& row, const Like<R>& joint_inertia) {
  row.inertia = row.inertia * joint_inertia;
  row.trial = nmadd(row.inertia, row.trial, row.load);
}

/// `accel` is the joint's relative angular acceleration. Returns f − λ.
template <class R>
TUMBLE_INLINE R iterate(LimitRow<R>& row, const Vec3<R>& accel, const R& pace) {
  const R miss = nmadd(add_dot(row.coasting, row.axis, accel), row.inertia, row.load - row.trial);
  row.trial = madd(miss, pace * kOverRelaxation, row.trial);
  row.load = max(row.trial, R(0));
  return miss;
}

/// Adds the part of the limit's torque that does not depend on the acceleration.
template <class R>
TUMBLE_INLINE Vec3<R> add_limit_torque(const Vec3<R>& torque, const LimitRow<R>& row) {
  return madd(row.axis, nmadd(row.inertia, row.coasting, madd(row.load, R(2), -row.trial)), torque);
}

}  // namespace tumble::kernel
