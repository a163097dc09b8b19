// Each body's own equation of motion, before joints and contacts couple it to the others.
#pragma once

#include "kernels/data/character.h"
#include "kernels/physics/clock.h"

namespace tumble::kernel {

/// Finds the accelerations that velocities alone give, and the loads of gravity, of those
/// accelerations and of joint damping.
template <class R>
TUMBLE_STAGE void begin_dynamics(const Character<R>& c, const Clock<R>& clock) {
  const Topology& rig = *c.rig;
  c.scratch->outside_force = c.world->gravity * c.world->mass;
  for (int i = 0; i < rig.bodies; ++i) {
    const int b = rig.by_level[i];
    const BodyState<R>& body = c.body[b];
    const BodyModel<R>& model = c.body_model[b];
    BodyDynamics<R>& dynamics = c.dynamics[b];
    BodySolve<R>& solve = c.solve[b];

    Acceleration<R> drift{Vec3<R>::zero(), Vec3<R>::zero()};
    if (b != 0) {
      const Vec3<R>& parent_spin = c.body[rig.parent[b]].spin;
      const Acceleration<R>& above = c.dynamics[rig.parent[b]].drift;
      drift = {above.angular,
               add_cross(above.at(body.arm), parent_spin, cross(parent_spin, body.arm))};
      if (has_axis(rig.joint[b])) {
        drift.angular = add_cross(drift.angular, parent_spin, body.spin);
      }
      solve.free_torque = (parent_spin - body.spin) * c.joint_model[b].damping;
    }
    dynamics.drift = drift;
    // Only half of the linear drift shows in the distance that the step covers.
    dynamics.coasting = {madd(body.spin, clock.rate, drift.angular),
                         madd(body.vel, clock.rate, drift.linear * R(0.5F))};

    const Sym3<R> inertia = rotated(model.inertia, body.turn);
    dynamics.world_inertia = inertia;
    const Vec3<R> com_drift = add_cross(drift.at(body.com), body.spin, cross(body.spin, body.com));
    const Vec3<R> force = (c.world->gravity - com_drift) * model.mass;
    const Vec3<R> gyroscopic = cross(inertia * body.spin, body.spin);
    const Vec3<R> torque = sub_product(gyroscopic, full(inertia), drift.angular);
    solve.free_load = {add_cross(torque, body.com, force), force};
  }
}

template <class R>
TUMBLE_INLINE SpatialInertia<R> rigid_inertia(const Character<R>& c, int b) {
  const Vec3<R> none = Vec3<R>::zero();
  SpatialInertia<R> inertia{c.dynamics[b].world_inertia, {none, none, none}, Sym3<R>::diagonal(0)};
  inertia.add_point_mass(c.body[b].com, c.body_model[b].mass, c.body_model[b].mass);
  return inertia;
}

}  // namespace tumble::kernel
