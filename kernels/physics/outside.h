// External loads that do not depend on the solve. Each is added to its body's free load, and
// recorded. Besides the controller (controller.h) and given forces, they are:
//
//   damping and gravity scale s:  f = m·((s − 1)·g − k·v)     n = −k_ω·I·ω
//   pushes at points p:           f = Σ f_i     n = Σ (R·p_i) × f_i
//
// For a damping rate d, k = (1 − exp(−d·h))/h, so that the decay is the same at any step rate.
#pragma once

#include "kernels/data/step_settings.h"
#include "kernels/physics/controller.h"

namespace tumble::kernel {

/// Adds a wrench about a body's origin to one of the frame's sums, and to the step's outside load.
template <class R>
TUMBLE_INLINE void record_outside(const Character<R>& c, int b, const Wrench<R>& wrench,
                                  Wrench<R>& tally, OutsideLoad<R>& outside) {
  tally.add(c.body[b].pos - c.tally->pivot, wrench);
  outside = {
      outside.force + wrench.force,
      add_dot(add_dot(outside.size, wrench.force, wrench.force), wrench.torque, wrench.torque)};
}

/// Damping and gravity scale, as a wrench about the centre of mass.
template <class R>
TUMBLE_INLINE Wrench<R> body_forces(const Character<R>& c, int b, const Clock<R>& clock) {
  // The drag k is for the job's step. Over a longer step k is reduced, so that the drag cannot
  // overshoot.
  const R longer = nmadd(clock.h, clock.share, clock.h);
  const auto eased = [&](const R& drag) -> R { return drag / madd(drag, longer, R(1)); };
  const BodyState<R>& body = c.body[b];
  const BodyExtras<R>& extras = c.extras[b];
  const Vec3<R> acceleration =
      nmadd(com_velocity(body), eased(extras.linear_drag), c.world->gravity * extras.extra_gravity);
  return {c.dynamics[b].world_inertia * body.angular_velocity * -eased(extras.angular_drag),
          acceleration * c.body_model[b].mass};
}

/// The job's pushes on a body, as a wrench about its origin.
template <class R>
TUMBLE_INLINE Wrench<R> push_load(const Push<R>& push, const BodyState<R>& body) {
  const Mat3<R> axes = transpose(body.rotation);
  const Mat3<R>& moments = push.moments;
  return {add_cross(add_cross(cross(axes.x, moments.x), axes.y, moments.y), axes.z, moments.z),
          push.force};
}

template <class R>
TUMBLE_STAGE void apply_outside_loads(const Character<R>& c, const Features& features,
                                      const Clock<R>& clock) {
  each_body(c, [&](int b) {
    OutsideLoad<R> outside{Vec3<R>::zero(), R(0)};
    const auto apply = [&](const Wrench<R>& wrench, Wrench<R>& tally) {
      c.dynamics[b].free_load += wrench;
      record_outside(c, b, wrench, tally, outside);
    };
    const auto about_origin = [&](const Wrench<R>& wrench) {
      return Wrench<R>{add_cross(wrench.torque, c.body[b].com, wrench.force), wrench.force};
    };
    if (features.controller) {
      apply(about_origin(controller_load(c, b, features.feed_forward, clock)),
            c.body_tally[b].assist);
    }
    // No real body has these, so they count as assistance too.
    if (features.body_forces) {
      apply(about_origin(body_forces(c, b, clock)), c.body_tally[b].assist);
    }
    if (features.pushes && any<R>(c.drive[b].push.count > R(0))) {
      apply(push_load(c.drive[b].push, c.body[b]), c.extra_tally[b].push);
    }
    if (features.given_forces) {
      apply(about_origin(c.given[b]), c.extra_tally[b].push);
    }
    c.outside[b] = outside;
  });
}

}  // namespace tumble::kernel
