// Implicit PD motors with a cap on the whole torque, spring and damper together.
//
// Uncapped, τ = τ₀ − d·x, where x is the joint's relative angular acceleration, d = h·kd + h²·kp
// and τ₀ = kp·(e − h·ω) + kd·(ω_target − ω). The cap is met by ADMM: the solver applies g − ρ·x,
// with ρ = d while the motor is expected to stay under its cap and less as it saturates, and then
//
//   y ← y + 1.5·(g − ρ·x − λ)     λ ← (ρ·τ₀ + d·y)/(ρ + d) clamped to the cap     g ← 2λ − y
#pragma once

#include "kernels/data/character.h"
#include "kernels/physics/clock.h"

namespace tumble::kernel {

/// How far past its cap a torque may end before the step is solved again with it clamped.
inline constexpr float kCapTolerance = 1.01F;

template <class R>
TUMBLE_STAGE void start_motors(const Character<R>& c, const JointTarget<R>* targets,
                               const Clock<R>& clock) {
  const Topology& rig = *c.rig;
  for (int b = 1; b < rig.bodies; ++b) {
    const BodyState<R>& parent = c.body[rig.parent[b]];
    const BodyDrive<R>& joint = c.drive[b];
    const JointTarget<R>& target = targets[b];
    const Vec3<R> error = rotation_vector(parent.quat * target.quat * conjugate(c.body[b].quat));
    const Vec3<R> target_spin = parent.turn * target.spin;
    const Vec3<R> spin = c.body[b].spin - parent.spin;
    Vec3<R> wanted = madd(nmadd(spin, clock.h, error), joint.kp, (target_spin - spin) * joint.kd);
    Vec3<R> last_accel = c.joint_memory[b].acceleration;
    if (has_axis(rig.joint[b])) {
      const Vec3<R>& axis = c.body[b].hinge_axis;
      wanted = axis * dot(axis, wanted);
      last_accel = axis * dot(axis, last_accel);
    }

    const R implicit = madd(joint.kp, clock.h, joint.kd) * clock.h;
    const Vec3<R> expected = nmadd(last_accel, implicit, wanted);
    const R unsaturated = shrink_factor<R>(length(expected), joint.torque_cap);
    // The first λ is σ·(τ₀ − d·x), and the first g is that plus σ·d·x.
    const Vec3<R> load = expected * unsaturated;
    const Vec3<R> push = wanted * unsaturated;
    c.motor[b] = {wanted, implicit * unsaturated,  R(1) / (unsaturated + 1.0F),
                  load,   madd(load, R(2), -push), push};
  }
}

template <class R>
TUMBLE_INLINE Vec3<R> applied_torque(const MotorRow<R>& motor, const Vec3<R>& accel) {
  return nmadd(accel, motor.inertia, motor.push);
}

/// Returns the square of the change in g, which is nothing for a motor that is under its cap.
template <class R>
TUMBLE_INLINE R iterate(MotorRow<R>& motor, const Vec3<R>& accel, const R& cap, const R& pace) {
  const Vec3<R> y = madd(applied_torque(motor, accel) - motor.load, pace * 1.5F, motor.trial);
  Vec3<R> load = madd(y - motor.wanted, motor.share, motor.wanted);
  const R squared = dot(load, load);
  const Mask<R> over = squared > cap * cap;
  if (any(over)) {
    load = load * select(over, cap / sqrt(squared + kTiny), R(1));
  }
  const Vec3<R> push = madd(load, R(2), -y);
  const Vec3<R> change = push - motor.push;
  motor.trial = y;
  motor.load = load;
  motor.push = push;
  return dot(change, change);
}

template <class R>
TUMBLE_INLINE Vec3<R> joint_acceleration(const Character<R>& c, int b) {
  return c.solve[b].accel.angular - c.solve[c.rig->parent[b]].accel.angular;
}

/// In each lane where a motor ended past its cap, makes all the motors constant torques within
/// their caps. Says whether there was such a lane, since the step must then be solved again.
template <class R>
TUMBLE_STAGE bool clamp_motors(const Character<R>& c) {
  R excess(0);
  for (int b = 1; b < c.rig->bodies; ++b) {
    const Vec3<R> torque = applied_torque(c.motor[b], joint_acceleration(c, b));
    const R allowed = c.drive[b].torque_cap * kCapTolerance;
    excess = max(excess, nmadd(allowed, allowed, dot(torque, torque)));
  }
  const Mask<R> over = excess > R(0);
  if (!any(over)) {
    return false;
  }
  for (int b = 1; b < c.rig->bodies; ++b) {
    MotorRow<R>& motor = c.motor[b];
    const Vec3<R> torque = applied_torque(motor, joint_acceleration(c, b));
    motor.push = select(over, limit_length(torque, c.drive[b].torque_cap), motor.push);
    motor.inertia = select(over, R(0), motor.inertia);
  }
  return true;
}

}  // namespace tumble::kernel
