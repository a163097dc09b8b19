// From joint coordinates to bodies, and from accelerations to the next coordinates.
#pragma once

#include "kernels/data/character.h"
#include "kernels/math/trig.h"
#include "kernels/physics/clock.h"

namespace tumble::kernel {

/// The most that a body turns in a step, in radians. Velocity products are explicit, so a faster
/// whip would gain energy without bound.
inline constexpr float kMaxTurnPerStep = 0.35F;

/// Derives each body's place and velocity from the coordinates, and returns the linear momentum.
template <class R>
TUMBLE_STAGE Vec3<R> place_bodies(const Character<R>& c) {
  const Topology& rig = *c.rig;
  Vec3<R> momentum = Vec3<R>::zero();
  for (int i = 0; i < rig.bodies; ++i) {
    const int b = rig.by_level[i];
    BodyState<R>& body = c.body[b];
    const BodyModel<R>& model = c.body_model[b];
    if (b != 0) {
      const BodyState<R>& parent = c.body[rig.parent[b]];
      const Vec3<R> arm = parent.turn * model.anchor;
      body.arm = arm;
      body.pos = parent.pos + arm;
      body.vel = add_cross(parent.vel, parent.spin, arm);
      if (has_axis(rig.joint[b])) {
        const JointModel<R>& joint = c.joint_model[b];
        const Quat<R> frame = parent.quat * joint.parent_frame;
        const R half = body.angle * 0.5F;
        const Quat<R> bend{cosine<R>(half), {R(0), R(0), sine<R>(half)}};
        body.quat = renormalized(frame * (bend * conjugate(joint.child_frame)));
        body.hinge_axis = z_axis(frame);
        body.spin = madd(body.hinge_axis, body.rate, parent.spin);
      }
    }
    const Mat3<R> turn = to_matrix(body.quat);
    const Vec3<R> com = turn * model.com;
    body.turn = turn;
    body.com = com;
    momentum = madd(add_cross(body.vel, body.spin, com), model.mass, momentum);
  }
  return momentum;
}

/// Semi-implicit Euler. It leaves the derived quantities to `place_bodies`.
template <class R>
TUMBLE_STAGE void integrate(const Character<R>& c, const Clock<R>& clock) {
  const Topology& rig = *c.rig;
  const R max_spin = clock.rate * kMaxTurnPerStep;
  BodyState<R>& root = c.body[0];
  root.vel = madd(c.solve[0].accel.linear, clock.h, root.vel);
  root.pos = madd(root.vel, clock.h, root.pos);
  for (int b = 0; b < rig.bodies; ++b) {
    BodyState<R>& body = c.body[b];
    const Vec3<R>& angular = c.solve[b].accel.angular;
    if (has_axis(rig.joint[b])) {
      const R change = dot(body.hinge_axis, angular - c.solve[rig.parent[b]].accel.angular);
      body.rate = clamp<R>(madd(change, clock.h, body.rate), -max_spin, max_spin);
      const R angle = madd(body.rate, clock.h, body.angle);
      const R wrap = select(angle < R(0), R(2 * kPi), R(-2 * kPi));
      body.angle = select(abs(angle) > R(kPi), angle + wrap, angle);
    } else {
      const Vec3<R> spin = madd(angular + c.dynamics[b].drift.angular, clock.h, body.spin);
      body.spin = limit_length(spin, max_spin);
      body.quat = renormalized(small_rotation(body.spin * clock.h) * body.quat);
    }
  }
}

/// Integrating in joint space lets linear momentum drift. This shifts every body's velocity alike,
/// so that momentum is exactly what the outside impulses have made it.
template <class R>
TUMBLE_STAGE void restore_momentum(const Character<R>& c, const Vec3<R>& momentum) {
  const Vec3<R> shift = (c.tally->momentum - momentum) * (R(1) / c.world->mass);
  for (int b = 0; b < c.rig->bodies; ++b) {
    c.body[b].vel += shift;
  }
}

}  // namespace tumble::kernel
