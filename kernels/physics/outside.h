// Forces from outside that do not depend on the solve. Each is recorded where it is applied.
#pragma once

#include "kernels/data/character.h"

namespace tumble::kernel {

/// Adds a wrench on a body to one of the frame's sums, and to what changes the momentum.
template <class R>
TUMBLE_INLINE void record_outside(const Character<R>& c, int b, const Wrench<R>& wrench,
                                  Wrench<R>& sum) {
  sum.add(c.body[b].pos - c.tally->pivot, wrench);
  c.scratch->outside_force += wrench.force;
}

template <class R>
TUMBLE_INLINE void apply_outside(const Character<R>& c, int b, const Wrench<R>& wrench,
                                 Wrench<R>& sum) {
  Wrench<R>& load = c.solve[b].free_load;
  load = {load.torque + wrench.torque, load.force + wrench.force};
  record_outside(c, b, wrench, sum);
}

/// `force` acts at the centre of mass.
template <class R>
TUMBLE_INLINE void assist(const Character<R>& c, int b, const Vec3<R>& torque,
                          const Vec3<R>& force) {
  apply_outside(c, b, {add_cross(torque, c.body[b].com, force), force}, c.body_tally[b].assist);
}

/// Damping and gravity scale, which no real body has, and so count as assistance.
template <class R>
TUMBLE_STAGE void apply_body_forces(const Character<R>& c) {
  for (int b = 0; b < c.rig->bodies; ++b) {
    const BodyState<R>& body = c.body[b];
    const BodyExtras<R>& extras = c.extras[b];
    const Vec3<R> change = nmadd(add_cross(body.vel, body.spin, body.com), extras.linear_drag,
                                 c.world->gravity * extras.extra_gravity);
    assist(c, b, c.dynamics[b].world_inertia * body.spin * -extras.angular_drag,
           change * c.body_model[b].mass);
  }
}

template <class R>
TUMBLE_STAGE void apply_pushes(const Character<R>& c) {
  for (int b = 0; b < c.rig->bodies; ++b) {
    const Push<R>& push = c.drive[b].push;
    if (any(push.count > R(0))) {
      const Mat3<R> axes = transpose(c.body[b].turn);
      const Mat3<R>& moments = push.moments;
      const Vec3<R> torque =
          add_cross(add_cross(cross(axes.x, moments.x), axes.y, moments.y), axes.z, moments.z);
      apply_outside(c, b, {torque, push.force}, c.extra_tally[b].push);
    }
  }
}

template <class R>
TUMBLE_STAGE void read_given_forces(const Character<R>& c, const float* const* rows) {
  for (int b = 0; b < c.rig->bodies; ++b) {
    c.given[b] = {load_fours<R>(rows, 8 * b).v, load_fours<R>(rows, 8 * b + 4).v};
  }
}

template <class R>
TUMBLE_STAGE void apply_given_forces(const Character<R>& c) {
  for (int b = 0; b < c.rig->bodies; ++b) {
    const Wrench<R>& given = c.given[b];
    apply_outside(c, b, {add_cross(given.torque, c.body[b].com, given.force), given.force},
                  c.extra_tally[b].push);
  }
}

}  // namespace tumble::kernel
