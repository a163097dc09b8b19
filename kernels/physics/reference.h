// The clip, as targets for the bodies.
#pragma once

#include "kernels/data/batch.h"
#include "kernels/data/character.h"
#include "kernels/physics/clock.h"

namespace tumble::kernel {

/// Each lane's row of its own reference.
template <class R>
struct ReferenceRows {
  const float* row[kLanes<R>];

  TUMBLE_INLINE R number(int column) const {
    if constexpr (kLanes<R> == 1) {
      return R(row[0][column]);
    } else {
      return R::gather(row, column);
    }
  }

  TUMBLE_INLINE Vec3<R> vector(int column) const {
    return {number(column), number(column + 1), number(column + 2)};
  }
};

/// Moves the targets on to the end of the coming step. Positions come from the character's own
/// anchors, so a target is always a pose that it can take.
template <class R>
TUMBLE_STAGE void advance_targets(const Character<R>& c, const ReferenceRows<R>& rows,
                                  const Clock<R>& clock) {
  const Topology& rig = *c.rig;
  for (int b = 0; b < rig.bodies; ++b) {
    BodyTarget<R>& target = c.target[b];
    const BodyModel<R>& model = c.body_model[b];
    const Quat<R> quat{rows.number(6 + 4 * b), rows.vector(7 + 4 * b)};
    const Vec3<R> spin = rotation_vector(quat * conjugate(target.quat)) * clock.rate;
    if (b == 0) {
      target.pos = rows.vector(0);
      target.vel = rows.vector(3);
    } else {
      const BodyTarget<R>& parent = c.target[rig.parent[b]];
      const Vec3<R> arm = rotate(parent.quat, model.anchor);
      target.pos = parent.pos + arm;
      target.vel = add_cross(parent.vel, parent.spin, arm);
    }
    const Vec3<R> com = rotate(quat, model.com);
    const Vec3<R> com_vel = add_cross(target.vel, spin, com);
    target.change = {(spin - target.spin) * clock.rate, (com_vel - target.com_vel) * clock.rate};
    target.quat = quat;
    target.spin = spin;
    target.com_pos = target.pos + com;
    target.com_vel = com_vel;
  }
}

}  // namespace tumble::kernel
