#pragma once

#include "kernels/math/vec3.h"

namespace tumble::kernel {

/// A 3×3 matrix, by rows.
template <class R>
struct Mat3 {
  Vec3<R> x, y, z;
};

/// A symmetric 3×3 matrix.
template <class R>
struct Sym3 {
  R xx, yy, zz, xy, xz, yz;

  TUMBLE_INLINE static Sym3 diagonal(const R& d) { return {d, d, d, R(0), R(0), R(0)}; }
};

template <class R>
TUMBLE_INLINE Mat3<R> full(const Sym3<R>& s) {
  return {{s.xx, s.xy, s.xz}, {s.xy, s.yy, s.yz}, {s.xz, s.yz, s.zz}};
}

template <class R>
TUMBLE_INLINE Mat3<R> transpose(const Mat3<R>& m) {
  return {{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
}

template <class R>
TUMBLE_INLINE Mat3<R> operator+(const Mat3<R>& a, const Mat3<R>& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

template <class R>
TUMBLE_INLINE Sym3<R> operator+(const Sym3<R>& a, const Sym3<R>& b) {
  return {a.xx + b.xx, a.yy + b.yy, a.zz + b.zz, a.xy + b.xy, a.xz + b.xz, a.yz + b.yz};
}

template <class R>
TUMBLE_INLINE Sym3<R> operator-(const Sym3<R>& a, const Sym3<R>& b) {
  return {a.xx - b.xx, a.yy - b.yy, a.zz - b.zz, a.xy - b.xy, a.xz - b.xz, a.yz - b.yz};
}

template <class R>
TUMBLE_INLINE Sym3<R> scaled(const Sym3<R>& a, const R& s) {
  return {a.xx * s, a.yy * s, a.zz * s, a.xy * s, a.xz * s, a.yz * s};
}

template <class R>
TUMBLE_INLINE Mat3<R> scaled(const Mat3<R>& a, const R& s) {
  return {a.x * s, a.y * s, a.z * s};
}

template <class R>
TUMBLE_INLINE Vec3<R> operator*(const Mat3<R>& m, const Vec3<R>& v) {
  return {dot(m.x, v), dot(m.y, v), dot(m.z, v)};
}

template <class R>
TUMBLE_INLINE Vec3<R> operator*(const Sym3<R>& s, const Vec3<R>& v) {
  return full(s) * v;
}

template <class R>
TUMBLE_INLINE Mat3<R> select(const Mask<R>& mask, const Mat3<R>& yes, const Mat3<R>& no) {
  return {select(mask, yes.x, no.x), select(mask, yes.y, no.y), select(mask, yes.z, no.z)};
}

template <class R>
TUMBLE_INLINE Sym3<R> select(const Mask<R>& mask, const Sym3<R>& yes, const Sym3<R>& no) {
  const Mat3<R> m = select(mask, full(yes), full(no));
  return {m.x.x, m.y.y, m.z.z, m.x.y, m.x.z, m.y.z};
}

/// c + m·v
template <class R>
TUMBLE_INLINE Vec3<R> add_product(const Vec3<R>& c, const Mat3<R>& m, const Vec3<R>& v) {
  return {add_dot(c.x, m.x, v), add_dot(c.y, m.y, v), add_dot(c.z, m.z, v)};
}

/// c − m·v
template <class R>
TUMBLE_INLINE Vec3<R> sub_product(const Vec3<R>& c, const Mat3<R>& m, const Vec3<R>& v) {
  return {sub_dot(c.x, m.x, v), sub_dot(c.y, m.y, v), sub_dot(c.z, m.z, v)};
}

template <class R>
TUMBLE_INLINE Mat3<R> operator*(const Mat3<R>& a, const Mat3<R>& b) {
  const Mat3<R> columns = transpose(b);
  return {columns * a.x, columns * a.y, columns * a.z};
}

/// a·bᵀ, where that is known to be symmetric.
template <class R>
TUMBLE_INLINE Sym3<R> symmetric_product(const Mat3<R>& a, const Mat3<R>& b) {
  return {dot(a.x, b.x), dot(a.y, b.y), dot(a.z, b.z), dot(a.x, b.y), dot(a.x, b.z), dot(a.y, b.z)};
}

/// s + a·bᵀ, for parallel a and b.
template <class R>
TUMBLE_INLINE Sym3<R> add_outer(const Sym3<R>& s, const Vec3<R>& a, const Vec3<R>& b) {
  return {madd(a.x, b.x, s.xx), madd(a.y, b.y, s.yy), madd(a.z, b.z, s.zz),
          madd(a.x, b.y, s.xy), madd(a.x, b.z, s.xz), madd(a.y, b.z, s.yz)};
}

/// rotation·s·rotationᵀ
template <class R>
TUMBLE_INLINE Sym3<R> rotated(const Sym3<R>& s, const Mat3<R>& rotation) {
  return symmetric_product(rotation * full(s), rotation);
}

/// The inverse of a positive definite matrix, by LDLᵀ. Cofactors lose too much in `float` once a
/// joint limit stiffens one axis.
template <class R>
TUMBLE_INLINE Sym3<R> inverse(const Sym3<R>& s) {
  const R over_d0 = R(1) / s.xx;
  const R l10 = s.xy * over_d0;
  const R l20 = s.xz * over_d0;
  const R over_d1 = R(1) / nmadd(l10, s.xy, s.yy);
  const R rest21 = nmadd(l10, s.xz, s.yz);
  const R l21 = rest21 * over_d1;
  const R zz = R(1) / nmadd(l21, rest21, nmadd(l20, s.xz, s.zz));
  const R m20 = madd(l21, l10, -l20);
  const R xz = m20 * zz;
  const R yz = -l21 * zz;
  const R l10_over_d1 = l10 * over_d1;
  const R xx = madd(m20, xz, madd(l10, l10_over_d1, over_d0));
  return {xx, nmadd(l21, yz, over_d1), zz, madd(m20, yz, -l10_over_d1), xz, yz};
}

}  // namespace tumble::kernel
