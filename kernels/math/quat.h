#pragma once

#include <cstdint>

#include "kernels/math/mat3.h"
#include "kernels/math/trig.h"

namespace tumble::kernel {

template <class R>
struct Quat {
  R w;
  Vec3<R> v;
};

/// Lane i has the four floats from rows[i][column] on.
template <class R>
TUMBLE_INLINE Quat<R> load_fours(const float* const* rows, int column) {
  if constexpr (kLanes<R> == 1) {
    const float* at = rows[0] + column;
    return {R(at[0]), {R(at[1]), R(at[2]), R(at[3])}};
  } else {
    return R::load_fours(rows, column);
  }
}

/// The inverse of `load_fours`: lane i's four floats go to row `rows[i]` of `to`.
template <class R>
TUMBLE_INLINE void store_fours(const Quat<R>& fours, float* to, const std::int64_t* rows,
                               std::int64_t stride) {
  if constexpr (kLanes<R> == 1) {
    float* at = to + rows[0] * stride;
    store_lanes(fours.w, at);
    store_lanes(fours.v.x, at + 1);
    store_lanes(fours.v.y, at + 2);
    store_lanes(fours.v.z, at + 3);
  } else {
    R::store_fours(fours, to, rows, stride);
  }
}

template <class R>
TUMBLE_INLINE Quat<R> operator*(const Quat<R>& a, const Quat<R>& b) {
  return {sub_dot(a.w * b.w, a.v, b.v), add_cross(madd(a.v, b.w, b.v * a.w), a.v, b.v)};
}

template <class R>
TUMBLE_INLINE Quat<R> conjugate(const Quat<R>& q) {
  return {q.w, -q.v};
}

template <class R>
TUMBLE_INLINE R dot(const Quat<R>& a, const Quat<R>& b) {
  return add_dot(a.w * b.w, a.v, b.v);
}

/// The same rotation, with the other sign in the lanes of `mask`.
template <class R>
TUMBLE_INLINE Quat<R> negate_where(const Mask<R>& mask, const Quat<R>& q) {
  const R sign = select(mask, R(-1), R(1));
  return {q.w * sign, q.v * sign};
}

/// Unit length again, for a quaternion that only rounding has moved: one Newton step.
template <class R>
TUMBLE_INLINE Quat<R> renormalized(const Quat<R>& q) {
  const R scale = nmadd(dot(q, q), R(0.5F), R(1.5F));
  return {q.w * scale, q.v * scale};
}

template <class R>
TUMBLE_INLINE Quat<R> normalized(const Quat<R>& q) {
  const R scale = R(1) / sqrt(dot(q, q));
  return {q.w * scale, q.v * scale};
}

/// From `a` toward `b` by `share`, the short way, along the chord.
template <class R>
TUMBLE_INLINE Quat<R> blended(const Quat<R>& a, const Quat<R>& b, const Like<R>& share) {
  const Quat<R> near = negate_where(dot(a, b) < R(0), b);
  return normalized(Quat<R>{madd(near.w - a.w, share, a.w), madd(near.v - a.v, share, a.v)});
}

template <class R>
TUMBLE_INLINE Vec3<R> rotate(const Quat<R>& q, const Vec3<R>& a) {
  const Vec3<R> t = cross(q.v + q.v, a);
  return add_cross(madd(t, q.w, a), q.v, t);
}

/// Where the rotation takes the Z axis.
template <class R>
TUMBLE_INLINE Vec3<R> z_axis(const Quat<R>& q) {
  const R x2 = q.v.x + q.v.x;
  const R y2 = q.v.y + q.v.y;
  return {madd(x2, q.v.z, y2 * q.w), nmadd(x2, q.w, y2 * q.v.z),
          nmadd(x2, q.v.x, nmadd(y2, q.v.y, R(1)))};
}

template <class R>
TUMBLE_INLINE Mat3<R> to_matrix(const Quat<R>& q) {
  const Vec3<R>& v = q.v;
  const Vec3<R> d = v + v;
  const Vec3<R> wd = d * q.w;
  const R less_xx = nmadd(d.x, v.x, R(1));
  return {{nmadd(d.z, v.z, nmadd(d.y, v.y, R(1))), madd(d.x, v.y, -wd.z), madd(d.x, v.z, wd.y)},
          {madd(d.x, v.y, wd.z), nmadd(d.z, v.z, less_xx), madd(d.y, v.z, -wd.x)},
          {madd(d.x, v.z, -wd.y), madd(d.y, v.z, wd.x), nmadd(d.y, v.y, less_xx)}};
}

/// The rotation by a rotation vector of at most 0.5 rad.
template <class R>
TUMBLE_INLINE Quat<R> small_rotation(const Vec3<R>& angle) {
  const R a2 = dot(angle, angle);
  const R w = madd(madd(a2, R(1.0F / 384), R(-1.0F / 8)), a2, R(1));
  return {w, angle * madd(madd(a2, R(1.0F / 3840), R(-1.0F / 48)), a2, R(0.5F))};
}

/// The rotation vector, the short way round. It is within 0.1% up to 1 rad, and still grows with
/// the angle beyond that, which is all that a spring needs.
template <class R>
TUMBLE_INLINE Vec3<R> rotation_vector(const Quat<R>& q) {
  const R s2 = dot(q.v, q.v);
  const R scale = madd(madd(s2, R(0.17F), R(1.0F / 3)), s2, R(2));
  return q.v * select(q.w < R(0), -scale, scale);
}

/// The rotation vector at any angle. A quaternion with a negative `w` goes the long way round.
template <class R>
TUMBLE_INLINE Vec3<R> exact_rotation_vector(const Quat<R>& q) {
  const R sine = length(q.v);
  return q.v * (R(2) * full_angle<R>(sine, q.w) / max(sine, R(kTiny)));
}

}  // namespace tumble::kernel
