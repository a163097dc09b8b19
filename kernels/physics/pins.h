// Keyframed bodies among simulated ones, and locks on world axes.
//
// A joint between two keyframed bodies is rigid to the solver, and its acceleration is given. The
// topmost body of each keyframed group is pinned, as is each locked axis: a two-sided contact that
// adds a mass M to the body. Each pass applies f = λ + M·(a* − a), and then sets λ ← f.
#pragma once

#include "kernels/physics/clock.h"
#include "kernels/physics/outside.h"

namespace tumble::kernel {

/// M, in character masses. Each pass leaves about a fifth of the miss; far more would drown a
/// slender body's own inertia in `float`.
inline constexpr float kPinMass = 4;
/// The share of λ that the next step starts from. Pins that hold the same freedom twice, as two
/// keyframed legs do, would otherwise build up a force against each other.
inline constexpr float kPinMemory = 0.8F;
// How fast a body that has become keyframed makes up its distance from the clip, in m/s and rad/s.
inline constexpr float kCatchUpSpeed = 3;
inline constexpr float kCatchUpSpin = 12;

template <class R>
TUMBLE_INLINE Mask<R> is_keyframed(const Character<R>& c, int b) {
  return c.drive[b].keyframed > R(0);
}

/// Whether the joint above a body other than the root follows the clip.
template <class R>
TUMBLE_INLINE Mask<R> is_prescribed(const Character<R>& c, int b) {
  const Mask<R> own = is_keyframed(c, b);
  return own & is_keyframed(c, c.rig->parent[b]);
}

/// The velocity that covers `distance` in this step, but within `most` of the clip's own.
template <class R>
TUMBLE_INLINE Vec3<R> catching_up(const Vec3<R>& distance, const Vec3<R>& clips, float most,
                                  const Clock<R>& clock) {
  return clips + limit_length(madd(distance, clock.rate, -clips), R(most));
}

/// The joint's angular acceleration that lands it on its target.
template <class R>
TUMBLE_INLINE Vec3<R> prescribed_change(const Character<R>& c, int b, const Clock<R>& clock) {
  const BodyState<R>& body = c.body[b];
  const BodyState<R>& parent = c.body[c.rig->parent[b]];
  const JointTarget<R>& target = c.joint_target[b];
  const Vec3<R> turn = rotation_vector(parent.quat * target.quat * conjugate(body.quat));
  const Vec3<R> spin = catching_up(turn, parent.turn * target.spin, kCatchUpSpin, clock);
  if (c.rig->joint[b] == Joint::kBall) {
    // The parent turns under the joint in the same step.
    const Vec3<R> carried = add_cross(spin, parent.spin * (clock.h * 0.5F), spin);
    return (carried - (body.spin - parent.spin)) * clock.rate;
  }
  const R change = (dot(body.hinge_axis, spin) - body.rate) * clock.rate;
  return body.hinge_axis * (c.rig->joint[b] == Joint::kHinge ? change : R(0));
}

/// Adds the given accelerations to the drift, and their inertial loads to the free loads.
template <class R>
TUMBLE_STAGE void prescribe_joints(const Character<R>& c, const Clock<R>& clock) {
  const Vec3<R> none = Vec3<R>::zero();
  c.pin[0].given = {none, none};
  for (int b = 1; b < c.rig->bodies; ++b) {
    const BodyState<R>& body = c.body[b];
    const Acceleration<R>& above = c.pin[c.rig->parent[b]].given;
    const Vec3<R> change = select(is_prescribed(c, b), prescribed_change(c, b, clock), none);
    const Acceleration<R> given{above.angular + change, above.at(body.arm)};
    c.pin[b].given = given;
    c.pin[b].hinge_change = dot(body.hinge_axis, change);

    BodyDynamics<R>& dynamics = c.dynamics[b];
    dynamics.drift.angular += given.angular;
    dynamics.coasting = {dynamics.coasting.angular + given.angular,
                         dynamics.coasting.linear + given.linear};
    Wrench<R>& load = c.solve[b].free_load;
    load.torque -= dynamics.world_inertia * given.angular;
    load.add_force(body.com, given.at(body.com) * -c.body_model[b].mass);
  }
}

/// Chooses each body's M and a*, and takes the limits off prescribed joints.
template <class R>
TUMBLE_STAGE void start_pins(const Character<R>& c, const Clock<R>& clock) {
  const Vec3<R> none = Vec3<R>::zero();
  for (int b = 0; b < c.rig->bodies; ++b) {
    const BodyState<R>& body = c.body[b];
    const BodyTarget<R>& target = c.target[b];
    const Mask<R> keyframed = is_keyframed(c, b);
    R topmost(1);
    if (b != 0) {
      const Mask<R> prescribed = is_prescribed(c, b);
      topmost = select(prescribed, R(0), R(1));
      const auto release = [&](LimitRow<R>& row) {
        row.inertia = select(prescribed, R(0), row.inertia);
        row.load = select(prescribed, R(0), row.load);
      };
      release(c.limits[b].swing);
      release(c.limits[b].twist);
    }
    const Vec3<R> whole{topmost, topmost, topmost};
    const Vec3<R> linear = select(keyframed, whole, c.extras[b].linear_lock);
    const Vec3<R> angular = select(keyframed, whole, c.extras[b].angular_lock);
    const Vec3<R> goal = select(keyframed, target.pos, c.pin_memory[b].start);
    const Vec3<R> vel = catching_up(each_product(goal - body.pos, linear),
                                    select(keyframed, target.vel, none), kCatchUpSpeed, clock);
    const Vec3<R> turn = rotation_vector(target.quat * conjugate(body.quat));
    const Vec3<R> spin =
        select(keyframed, catching_up(turn, target.spin, kCatchUpSpin, clock), none);

    Pin<R>& pin = c.pin[b];
    const Acceleration<R>& coasting = c.dynamics[b].coasting;
    pin.mass = linear * (c.world->mass * kPinMass);
    pin.inertia = angular * (c.world->inertia * kPinMass);
    pin.wanted = {madd(spin, clock.rate, -coasting.angular),
                  madd(vel, clock.rate, -coasting.linear)};
    Wrench<R>& load = c.pin_memory[b].load;
    load = {each_product(load.torque, angular) * kPinMemory,
            each_product(load.force, linear) * kPinMemory};
  }
}

template <class R>
TUMBLE_STAGE void add_pin_masses(const Character<R>& c) {
  const auto add_diagonal = [](Sym3<R>& to, const Vec3<R>& d) {
    to = to + Sym3<R>{d.x, d.y, d.z, R(0), R(0), R(0)};
  };
  for (int b = 0; b < c.rig->bodies; ++b) {
    add_diagonal(c.dynamics[b].inertia.angular, c.pin[b].inertia);
    add_diagonal(c.dynamics[b].inertia.linear, c.pin[b].mass);
  }
}

/// f − λ
template <class R>
TUMBLE_INLINE Wrench<R> residual(const Pin<R>& pin, const Acceleration<R>& accel) {
  return {each_product(pin.wanted.angular - accel.angular, pin.inertia),
          each_product(pin.wanted.linear - accel.linear, pin.mass)};
}

/// As `gather_loads`, and after it.
template <bool Iterate, class R>
TUMBLE_STAGE R gather_pins(const Character<R>& c, const R& pace) {
  R missed(0);
  for (int b = 0; b < c.rig->bodies; ++b) {
    const Pin<R>& pin = c.pin[b];
    Wrench<R>& held = c.pin_memory[b].load;
    if constexpr (Iterate) {
      const Wrench<R> miss = residual(pin, c.solve[b].accel);
      held = {madd(miss.torque, pace, held.torque), madd(miss.force, pace, held.force)};
      missed = add_dot(add_dot(missed, miss.force, miss.force), miss.torque, miss.torque);
    }
    Wrench<R>& load = c.solve[b].load;
    load.torque += held.torque + each_product(pin.wanted.angular, pin.inertia);
    load.force += held.force + each_product(pin.wanted.linear, pin.mass);
  }
  return missed;
}

/// All the torque that a body gets through its joint, once the accelerations are solved.
template <class R>
TUMBLE_INLINE Vec3<R> joint_torque(const Character<R>& c, int b) {
  const SpatialInertia<R>& inertia = c.dynamics[b].inertia;
  const BodySolve<R>& solve = c.solve[b];
  return add_product(inertia.angular * solve.accel.angular - solve.load.torque, inertia.coupling,
                     solve.accel.linear);
}

/// Records the pins' forces and the prescribed joints' torques as assistance.
template <class R>
TUMBLE_STAGE void settle_pins(const Character<R>& c, const Clock<R>& clock) {
  for (int b = 0; b < c.rig->bodies; ++b) {
    const Wrench<R> miss = residual(c.pin[b], c.solve[b].accel);
    Wrench<R>& held = c.pin_memory[b].load;
    held = {held.torque + miss.torque, held.force + miss.force};
    record_outside(c, b, held, c.body_tally[b].assist);
    if (b != 0) {
      const Vec3<R> torque = select(is_prescribed(c, b), joint_torque(c, b), Vec3<R>::zero());
      c.body_tally[b].assist.torque += torque;
      c.body_tally[c.rig->parent[b]].assist.torque -= torque;
      c.body[b].rate = madd(c.pin[b].hinge_change, clock.h, c.body[b].rate);
    }
  }
}

}  // namespace tumble::kernel
