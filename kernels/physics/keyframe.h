// Bodies that follow the clip exactly. Whatever it takes to move them so is assistance.
#pragma once

#include "kernels/data/character.h"
#include "kernels/physics/clock.h"

namespace tumble::kernel {

template <class R>
TUMBLE_INLINE Vec3<R> own_angular_momentum(const BodyModel<R>& model, const BodyState<R>& body) {
  return body.turn * (model.inertia * (transpose(body.turn) * body.spin));
}

template <class R>
TUMBLE_STAGE void follow_targets(const Character<R>& c, const Clock<R>& clock) {
  for (int b = 0; b < c.rig->bodies; ++b) {
    BodyState<R>& body = c.body[b];
    const BodyModel<R>& model = c.body_model[b];
    const BodyTarget<R>& target = c.target[b];
    const Vec3<R> from_pivot = body.pos + body.com - c.tally->pivot;
    const Vec3<R> old_vel = add_cross(body.vel, body.spin, body.com);
    const Vec3<R> old_momentum = own_angular_momentum(model, body);

    body.pos = target.pos;
    body.quat = target.quat;
    body.vel = target.vel;
    body.spin = target.spin;
    body.turn = to_matrix(target.quat);
    body.com = body.turn * model.com;

    const Vec3<R> force =
        madd(target.com_vel - old_vel, clock.rate, -c.world->gravity) * model.mass;
    const Vec3<R> torque = (own_angular_momentum(model, body) - old_momentum) * clock.rate;
    c.body_tally[b].assist.add(from_pivot, {torque, force});
  }
}

}  // namespace tumble::kernel
