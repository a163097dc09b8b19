// The rigid-body controller: it changes each body's velocity toward its place in the clip, by
//
//   v += h·(limit(the clip's acceleration relative to the parent)·local_gain
//           + limit(the clip's acceleration of the parent)·parent_gain)
//   v += h·(stiffness·(target − x − h·v) + damping·(target velocity − v))
//          / (1 + h·damping + h²·stiffness)
//
// and likewise for spin. The second line is an implicit spring, so it is stable at any gain and
// alike at any step rate. The change enters the solve as the force m·Δv/h, up to a limit, and is
// recorded.
#pragma once

#include "kernels/physics/clock.h"
#include "kernels/physics/outside.h"

namespace tumble::kernel {

/// Δv/h. `error` is from the body now to the target at the end of the step.
template <class R>
TUMBLE_INLINE Vec3<R> controlled_change(const ControllerGains<R>& gains, const Vec3<R>& own_change,
                                        const Vec3<R>& parent_change, const Vec3<R>& error,
                                        const Vec3<R>& target_vel, const Vec3<R>& vel,
                                        const Clock<R>& clock) {
  Vec3<R> ahead = Vec3<R>::zero();
  if (any(gains.local_gain > R(0))) {
    ahead = limit_length(own_change - parent_change, gains.local_limit) * gains.local_gain;
  }
  if (any(gains.parent_gain > R(0))) {
    ahead = madd(limit_length(parent_change, gains.parent_limit), gains.parent_gain, ahead);
  }
  const Vec3<R> next_vel = madd(ahead, clock.h, vel);
  const Vec3<R> pull = madd(nmadd(next_vel, clock.h, error), gains.stiffness,
                            (target_vel - next_vel) * gains.damping);
  const R implicit = madd(madd(gains.stiffness, clock.h, gains.damping), clock.h, R(1));
  return madd(pull, R(1) / implicit, ahead);
}

template <class R>
TUMBLE_INLINE Vec3<R> within_limit(const Vec3<R>& load, const R& slack) {
  return any(slack > R(0)) ? load * (R(1) / max(length(load) * slack, R(1))) : load;
}

template <class R>
TUMBLE_STAGE void apply_controller(const Character<R>& c, const Clock<R>& clock) {
  const Topology& rig = *c.rig;
  for (int b = 0; b < rig.bodies; ++b) {
    const BodyState<R>& body = c.body[b];
    const BodyTarget<R>& target = c.target[b];
    Acceleration<R> parent{Vec3<R>::zero(), Vec3<R>::zero()};
    if (b != 0) {
      parent = c.target[rig.parent[b]].change;
    }
    const Quat<R> pose_error = target.quat * conjugate(body.quat);
    const ControllerModel<R>& gains = c.drive[b].controller;
    const Vec3<R> linear = controlled_change(gains.linear, target.change.linear, parent.linear,
                                             target.com_pos - (body.pos + body.com), target.com_vel,
                                             add_cross(body.vel, body.spin, body.com), clock);
    const Vec3<R> angular =
        controlled_change(gains.angular, target.change.angular, parent.angular,
                          rotation_vector(pose_error), target.spin, body.spin, clock);
    assist(c, b, within_limit(c.dynamics[b].world_inertia * angular, gains.angular.slack),
           within_limit(linear * c.body_model[b].mass, gains.linear.slack));
  }
}

}  // namespace tumble::kernel
