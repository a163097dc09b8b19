#pragma once

#include "kernels/math/real.h"

namespace tumble::kernel {

template <class R>
struct Vec3 {
  R x, y, z;

  TUMBLE_INLINE static Vec3 zero() { return {R(0), R(0), R(0)}; }
};

template <class R>
TUMBLE_INLINE Vec3<R> operator+(const Vec3<R>& a, const Vec3<R>& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

template <class R>
TUMBLE_INLINE Vec3<R> operator-(const Vec3<R>& a, const Vec3<R>& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

template <class R>
TUMBLE_INLINE Vec3<R> operator-(const Vec3<R>& a) {
  return {-a.x, -a.y, -a.z};
}

template <class R>
TUMBLE_INLINE Vec3<R> operator*(const Vec3<R>& a, const Like<R>& s) {
  return {a.x * s, a.y * s, a.z * s};
}

template <class R>
TUMBLE_INLINE void operator+=(Vec3<R>& a, const Vec3<R>& b) {
  a = a + b;
}

template <class R>
TUMBLE_INLINE void operator-=(Vec3<R>& a, const Vec3<R>& b) {
  a = a - b;
}

template <class R>
TUMBLE_INLINE Vec3<R> each_product(const Vec3<R>& a, const Vec3<R>& b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}

/// c + a·s
template <class R>
TUMBLE_INLINE Vec3<R> madd(const Vec3<R>& a, const Like<R>& s, const Vec3<R>& c) {
  return {madd(a.x, s, c.x), madd(a.y, s, c.y), madd(a.z, s, c.z)};
}

/// c − a·s
template <class R>
TUMBLE_INLINE Vec3<R> nmadd(const Vec3<R>& a, const Like<R>& s, const Vec3<R>& c) {
  return {nmadd(a.x, s, c.x), nmadd(a.y, s, c.y), nmadd(a.z, s, c.z)};
}

template <class R>
TUMBLE_INLINE R dot(const Vec3<R>& a, const Vec3<R>& b) {
  return madd(a.z, b.z, madd(a.y, b.y, a.x * b.x));
}

/// c + a·b
template <class R>
TUMBLE_INLINE R add_dot(const Like<R>& c, const Vec3<R>& a, const Vec3<R>& b) {
  return madd(a.z, b.z, madd(a.y, b.y, madd(a.x, b.x, c)));
}

/// c − a·b
template <class R>
TUMBLE_INLINE R sub_dot(const Like<R>& c, const Vec3<R>& a, const Vec3<R>& b) {
  return nmadd(a.z, b.z, nmadd(a.y, b.y, nmadd(a.x, b.x, c)));
}

template <class R>
TUMBLE_INLINE Vec3<R> cross(const Vec3<R>& a, const Vec3<R>& b) {
  return {nmadd(a.z, b.y, a.y * b.z), nmadd(a.x, b.z, a.z * b.x), nmadd(a.y, b.x, a.x * b.y)};
}

/// c + a × b
template <class R>
TUMBLE_INLINE Vec3<R> add_cross(const Vec3<R>& c, const Vec3<R>& a, const Vec3<R>& b) {
  return {nmadd(a.z, b.y, madd(a.y, b.z, c.x)), nmadd(a.x, b.z, madd(a.z, b.x, c.y)),
          nmadd(a.y, b.x, madd(a.x, b.y, c.z))};
}

template <class R>
TUMBLE_INLINE R length(const Vec3<R>& a) {
  return sqrt(dot(a, a));
}

template <class R>
TUMBLE_INLINE Vec3<R> select(const Mask<R>& mask, const Vec3<R>& yes, const Vec3<R>& no) {
  return {select(mask, yes.x, no.x), select(mask, yes.y, no.y), select(mask, yes.z, no.z)};
}

/// The factor, at most 1, that brings a length down to `limit`.
template <class R>
TUMBLE_INLINE R shrink_factor(const Like<R>& length, const Like<R>& limit) {
  return select(length > limit, limit / max(length, R(kTiny)), R(1));
}

template <class R>
TUMBLE_INLINE Vec3<R> limit_length(const Vec3<R>& a, const Like<R>& limit) {
  return a * shrink_factor<R>(length(a), limit);
}

}  // namespace tumble::kernel
