// The clip, as targets for the joints and the bodies. Catmull-Rom curves pass through its keys.
#pragma once

#include "kernels/data/batch.h"
#include "kernels/data/character.h"
#include "kernels/physics/clock.h"

namespace tumble::kernel {

/// Each lane's place in its own reference, at the end of a step.
template <class R>
struct ReferencePlace {
  const float* before[kLanes<R>];  // the first of the four keys around it
  R along;                         // from the second key to the third
  R per_step;                      // in keys

  /// `step` counts from the episode's start, and may be as low as −1.
  TUMBLE_INLINE void set(int lane, const float* references, const ReferenceSpan& span, int bodies,
                         std::int64_t step) {
    const double ahead = span.start + span.per_step * static_cast<double>(step);
    const double place = ahead < span.last ? ahead : span.last;
    const auto key = static_cast<std::int64_t>(place);
    before[lane] = references + (span.offset + (key - 1) * reference_width(bodies));
    set_lane(along, lane, static_cast<float>(place - static_cast<double>(key)));
    set_lane(per_step, lane, static_cast<float>(span.per_step));
  }

  TUMBLE_INLINE bool is_shared() const {
    bool same = kLanes<R> > 1;
    for (int lane = 1; lane < kLanes<R>; ++lane) {
      same = same && before[lane] == before[0];
    }
    return same;
  }

  /// Episodes of one clip mostly stand between the same keys, which is quicker to read.
  template <bool Shared>
  TUMBLE_INLINE Quat<R> four(int column) const {
    if constexpr (Shared) {
      const float* at = before[0] + column;
      return {R(at[0]), {R(at[1]), R(at[2]), R(at[3])}};
    }
    return load_fours<R>(before, column);
  }
};

template <bool Shared, class R>
class ReferenceCurve {
 public:
  TUMBLE_INLINE ReferenceCurve(const ReferencePlace<R>& place, int bodies)
      : place_(place), width_(reference_width(bodies)) {
    const R t = place.along;
    const R rest = R(1) - t;
    const R blend = t * t * nmadd(t, R(2), R(3));
    const R leaving = t * rest * rest * 0.5F;
    const R arriving = t * t * rest * 0.5F;
    weight_[0] = -leaving;
    weight_[1] = R(1) - blend + arriving;
    weight_[2] = blend + leaving;
    weight_[3] = -arriving;
  }

  /// From the keys' moves, since differences of far positions would round badly.
  TUMBLE_INLINE Vec3<R> root_position() const {
    return sum_moves(-weight_[0], weight_[2] + weight_[3], weight_[3]) +
           place_.template four<Shared>(width_).v;
  }

  /// Over the step, as the step's own velocities are: the curve's slope half a step back.
  TUMBLE_INLINE Vec3<R> root_move() const {
    const R t = nmadd(place_.per_step, R(0.5F), place_.along);
    const R first = madd(madd(t, R(1.5F), R(-2)), t, R(0.5F));
    const R third = madd(t, R(1.5F), R(-1)) * t;
    return sum_moves(first, R(1) - first - third, third) * place_.per_step;
  }

  TUMBLE_INLINE Quat<R> rotation(int body) const {
    const Quat<R> first = place_.template four<Shared>(8 + 4 * body);
    Quat<R> sum{first.w * weight_[0], first.v * weight_[0]};
    for (int key = 1; key < 4; ++key) {
      const Quat<R> own = place_.template four<Shared>(key * width_ + 8 + 4 * body);
      sum = {madd(own.w, weight_[key], sum.w), madd(own.v, weight_[key], sum.v)};
    }
    return normalized(sum);
  }

 private:
  TUMBLE_INLINE Vec3<R> sum_moves(const R& first, const R& second, const R& third) const {
    return madd(place_.template four<Shared>(2 * width_ + 4).v, third,
                madd(place_.template four<Shared>(width_ + 4).v, second,
                     place_.template four<Shared>(4).v * first));
  }

  const ReferencePlace<R>& place_;
  int width_;
  R weight_[4];
};

/// Moves the joints' targets, and the root's, on to the end of the coming step.
template <bool Shared, class R>
TUMBLE_STAGE void read_joint_targets(const Character<R>& c, const ReferencePlace<R>& place,
                                     const Clock<R>& clock) {
  const ReferenceCurve<Shared, R> curve(place, c.rig->bodies);
  const Quat<R>& heading = c.world->heading;
  c.target[0].pos = rotate(heading, curve.root_position() * c.world->size);
  c.target[0].vel = rotate(heading, curve.root_move() * (c.world->size * clock.rate));
  for (int b = 0; b < c.rig->bodies; ++b) {
    Quat<R> quat = curve.rotation(b);
    if (b == 0) {
      quat = heading * quat;
    }
    JointTarget<R>& target = c.joint_target[b];
    target = {quat, rotation_vector(quat * conjugate(target.quat)) * clock.rate};
  }
}

template <class R>
TUMBLE_INLINE void advance_joint_targets(const Character<R>& c, const ReferencePlace<R>& place,
                                         const Clock<R>& clock) {
  if (place.is_shared()) {
    read_joint_targets<true>(c, place, clock);
  } else {
    read_joint_targets<false>(c, place, clock);
  }
}

/// The bodies' targets, from the joints'. Positions come from the character's own anchors, so a
/// target is always a pose that it can take.
template <class R>
TUMBLE_STAGE void place_targets(const Character<R>& c, const Clock<R>& clock) {
  const Topology& rig = *c.rig;
  for (int i = 0; i < rig.bodies; ++i) {
    const int b = rig.by_level[i];
    BodyTarget<R>& target = c.target[b];
    const BodyModel<R>& model = c.body_model[b];
    Quat<R> quat = c.joint_target[b].quat;
    Vec3<R> spin = c.joint_target[b].spin;
    if (b != 0) {
      const BodyTarget<R>& parent = c.target[rig.parent[b]];
      const Vec3<R> arm = rotate(parent.quat, model.anchor);
      quat = parent.quat * quat;
      spin = parent.spin + rotate(parent.quat, spin);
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
