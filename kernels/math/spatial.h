// Six-dimensional quantities of a body, in world axes about the body's own origin.
#pragma once

#include "kernels/math/mat3.h"

namespace tumble::kernel {

/// Angular acceleration, and the acceleration of the origin.
template <class R>
struct Acceleration {
  Vec3<R> angular, linear;

  /// At the point `arm` from the origin, without the centripetal part.
  TUMBLE_INLINE Vec3<R> at(const Vec3<R>& arm) const { return add_cross(linear, angular, arm); }
};

template <class R>
struct Wrench {
  Vec3<R> torque, force;

  TUMBLE_INLINE static Wrench zero() { return {Vec3<R>::zero(), Vec3<R>::zero()}; }

  TUMBLE_INLINE void add_force(const Vec3<R>& arm, const Vec3<R>& applied) {
    torque = add_cross(torque, arm, applied);
    force += applied;
  }

  TUMBLE_INLINE void operator+=(const Wrench& other) {
    torque += other.torque;
    force += other.force;
  }

  /// Adds a wrench that is given about the point `arm`.
  TUMBLE_INLINE void add(const Vec3<R>& arm, const Wrench& other) {
    torque += other.torque;
    add_force(arm, other.force);
  }
};

/// torque = A·α + B·a and force = Bᵀ·α + C·a.
template <class R>
struct SpatialInertia {
  Sym3<R> angular;   // A
  Mat3<R> coupling;  // B
  Sym3<R> linear;    // C

  /// Adds a mass at `r` that is `across` along X and Y, and `up` along Z.
  TUMBLE_INLINE void add_point_mass(const Vec3<R>& r, const R& across, const R& up) {
    const Vec3<R> a = r * across;
    const R ux = r.x * up;
    const R uy = r.y * up;
    angular.xx = madd(a.z, r.z, madd(uy, r.y, angular.xx));
    angular.yy = madd(a.z, r.z, madd(ux, r.x, angular.yy));
    angular.zz = madd(a.x, r.x, madd(a.y, r.y, angular.zz));
    angular.xy = nmadd(ux, r.y, angular.xy);
    angular.xz = nmadd(a.x, r.z, angular.xz);
    angular.yz = nmadd(a.y, r.z, angular.yz);
    coupling.x = {coupling.x.x, coupling.x.y - a.z, coupling.x.z + uy};
    coupling.y = {coupling.y.x + a.z, coupling.y.y, coupling.y.z - ux};
    coupling.z = {coupling.z.x - a.y, coupling.z.y + a.x, coupling.z.z};
    linear.xx = linear.xx + across;
    linear.yy = linear.yy + across;
    linear.zz = linear.zz + up;
  }

  /// Adds a mass at `r` that resists only motion along the unit vector `n`.
  TUMBLE_INLINE void add_directed_mass(const Vec3<R>& r, const Vec3<R>& n, const R& mass) {
    const Vec3<R> lever = cross(r, n);
    const Vec3<R> along = n * mass;
    angular = add_outer(angular, lever * mass, lever);
    coupling = {madd(along, lever.x, coupling.x), madd(along, lever.y, coupling.y),
                madd(along, lever.z, coupling.z)};
    linear = add_outer(linear, along, n);
  }

  /// The same for n = Z.
  TUMBLE_INLINE void add_upright_mass(const Vec3<R>& r, const R& mass) {
    const R my = r.y * mass;
    angular.xx = madd(my, r.y, angular.xx);
    angular.yy = madd(r.x * mass, r.x, angular.yy);
    angular.xy = nmadd(my, r.x, angular.xy);
    coupling.x.z = madd(mass, r.y, coupling.x.z);
    coupling.y.z = nmadd(mass, r.x, coupling.y.z);
    linear.zz = linear.zz + mass;
  }

  /// The same inertia about another point, from which the present one lies at `r`.
  TUMBLE_INLINE SpatialInertia shifted(const Vec3<R>& r) const {
    // B′ = B + [r]C and A′ = A + [r]Bᵀ − B′[r].
    const Mat3<R>& b = coupling;
    const Mat3<R> c = full(linear);
    const Mat3<R> bt = transpose(b);
    const Mat3<R> moved = transpose(
        Mat3<R>{add_cross(bt.x, r, c.x), add_cross(bt.y, r, c.y), add_cross(bt.z, r, c.z)});
    const Mat3<R> a = full(angular);
    const Mat3<R> left =
        transpose(Mat3<R>{add_cross(a.x, r, b.x), add_cross(a.y, r, b.y), add_cross(a.z, r, b.z)});
    const Vec3<R> x = add_cross(left.x, r, moved.x);
    const Vec3<R> y = add_cross(left.y, r, moved.y);
    const Vec3<R> z = add_cross(left.z, r, moved.z);
    return {{x.x, y.y, z.z, x.y, x.z, y.z}, moved, linear};
  }

  TUMBLE_INLINE void operator+=(const SpatialInertia& other) {
    *this = {angular + other.angular, coupling + other.coupling, linear + other.linear};
  }
};

/// The inverse of a spatial inertia, in factors. Under the torque n and the force f, a free body
/// has a = linear·(f − hᵀ·n) and α = k·n − h·a.
template <class R>
struct FreeResponse {
  Sym3<R> k;
  Mat3<R> h;
  Sym3<R> linear;
};

template <class R>
TUMBLE_INLINE FreeResponse<R> free_response(const SpatialInertia<R>& body) {
  const Sym3<R> k = inverse(body.angular);
  const Mat3<R> h = full(k) * body.coupling;
  return {k, h, inverse(body.linear - symmetric_product(transpose(body.coupling), transpose(h)))};
}

}  // namespace tumble::kernel
