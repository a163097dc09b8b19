// Featherstone's articulated-body algorithm, in world axes about each body's own joint, so that
// passing an inertia to the parent needs a shift and no rotation.
//
// A body with inertia [[A, B], [Bᵀ, C]] and load (n, f) gets the torque τ − D·(α − α_parent) from
// its joint. With K = (A + D)⁻¹, G = K·D, H = K·B and t = τ + n,
//
//   α = K·t + G·α_parent − H·a
//
// and the parent takes the inertia [[A·G, Gᵀ·B], [·, C − Bᵀ·H]] and the load (Gᵀ·t − τ, f − Hᵀ·t).
// A hinge about n is the same with K = n·nᵀ/(nᵀ·A·n + d) and G = I − K·A.
//
// `factor` does the work on inertias once a step. `solve_accelerations` then needs only loads.
#pragma once

#include "kernels/physics/dynamics.h"
#include "kernels/physics/limits.h"
#include "kernels/physics/pins.h"

namespace tumble::kernel {

/// Each body's own inertia, with the masses of its floor contacts.
template <class R>
TUMBLE_STAGE void assemble_inertias(const Character<R>& c) {
  for (int b = 0; b < c.rig->bodies; ++b) {
    SpatialInertia<R> inertia = rigid_inertia(c, b);
    for (int i = c.solve[b].contacts.value.first; i < c.solve[b].contacts.value.end; ++i) {
      inertia.add_point_mass(c.floor[i].arm, c.floor[i].tangent_mass, c.floor[i].normal_mass);
    }
    c.dynamics[b].inertia = inertia;
  }
}

/// `d` is the joint's implicit term without its limits.
template <class R>
TUMBLE_INLINE SpatialInertia<R> factor_ball(const Character<R>& c, int b, const R& d,
                                            bool size_limits) {
  const SpatialInertia<R>& own = c.dynamics[b].inertia;
  Sym3<R> implicit = Sym3<R>::diagonal(d);
  const auto add_limit = [&](LimitRow<R>& row) {
    if (row.engaged.value != 0) {
      if (size_limits) {
        size_limit(row, add_dot(d, row.axis, own.angular * row.axis));
      }
      implicit = add_outer(implicit, row.axis * row.inertia, row.axis);
    }
  };
  add_limit(c.limits[b].swing);
  add_limit(c.limits[b].twist);

  BodySolve<R>& solve = c.solve[b];
  solve.k = inverse(own.angular + implicit);
  solve.g = full(solve.k) * full(implicit);
  solve.h = full(solve.k) * own.coupling;
  const Mat3<R> gt = transpose(solve.g);
  return {symmetric_product(full(own.angular), gt), gt * own.coupling,
          own.linear - symmetric_product(transpose(own.coupling), transpose(solve.h))};
}

template <class R>
TUMBLE_INLINE SpatialInertia<R> factor_hinge(const Character<R>& c, int b, const R& d,
                                             bool size_limits) {
  const SpatialInertia<R>& own = c.dynamics[b].inertia;
  const Vec3<R>& axis = c.body[b].hinge_axis;
  const Vec3<R> angular = own.angular * axis;
  const Vec3<R> linear = transpose(own.coupling) * axis;
  R about_axis = add_dot(d, axis, angular);
  LimitRow<R>& limit = c.limits[b].twist;
  if (limit.engaged.value != 0) {
    if (size_limits) {
      size_limit(limit, about_axis);
    }
    about_axis = about_axis + limit.inertia;
  }

  BodySolve<R>& solve = c.solve[b];
  const R k = c.rig->joint[b] == Joint::kHinge ? R(R(1) / about_axis) : R(0);
  const Vec3<R> g = angular * k;
  const Vec3<R> h = linear * k;
  solve.k.xx = k;
  solve.g.x = g;
  solve.h.x = h;
  const Mat3<R>& m = own.coupling;
  return {add_outer(own.angular, -g, angular),
          {nmadd(h, angular.x, m.x), nmadd(h, angular.y, m.y), nmadd(h, angular.z, m.z)},
          add_outer(own.linear, -h, linear)};
}

/// In the lanes where the joint is prescribed, it does not give way: K = H = 0 and G = I.
template <class R>
TUMBLE_STAGE SpatialInertia<R> factor_maybe_prescribed(const Character<R>& c, int b, const R& d,
                                                       bool size_limits) {
  const SpatialInertia<R> passed = has_axis(c.rig->joint[b]) ? factor_hinge(c, b, d, size_limits)
                                                             : factor_ball(c, b, d, size_limits);
  const Mask<R> rigid = is_prescribed(c, b);
  const SpatialInertia<R>& own = c.dynamics[b].inertia;
  BodySolve<R>& solve = c.solve[b];
  const Sym3<R> zero = Sym3<R>::diagonal(R(0));
  const Sym3<R> follows = Sym3<R>::diagonal(R(c.rig->joint[b] == Joint::kBall ? 1.0F : 0.0F));
  solve.k = select(rigid, zero, solve.k);
  solve.g = select(rigid, full(follows), solve.g);
  solve.h = select(rigid, full(zero), solve.h);
  return {select(rigid, own.angular, passed.angular), select(rigid, own.coupling, passed.coupling),
          select(rigid, own.linear, passed.linear)};
}

/// `size_limits` is set the first time in a step.
template <bool Powered, class R>
TUMBLE_STAGE void factor(const Character<R>& c, const Clock<R>& clock, bool size_limits,
                         bool pins) {
  const Topology& rig = *c.rig;
  assemble_inertias(c);
  if (pins) {
    add_pin_masses(c);
  }
  for (int i = rig.bodies - 1; i > 0; --i) {
    const int b = rig.by_level[i];
    R d = c.joint_model[b].damping * clock.h;
    if constexpr (Powered) {
      d = d + c.motor[b].inertia;
    }
    SpatialInertia<R>& parent = c.dynamics[rig.parent[b]].inertia;
    if (pins) {
      parent.add(c.body[b].arm, factor_maybe_prescribed(c, b, d, size_limits));
    } else if (has_axis(rig.joint[b])) {
      parent.add(c.body[b].arm, factor_hinge(c, b, d, size_limits));
    } else {
      parent.add(c.body[b].arm, factor_ball(c, b, d, size_limits));
    }
  }
  const SpatialInertia<R>& own = c.dynamics[0].inertia;
  BodySolve<R>& root = c.solve[0];
  root.k = inverse(own.angular);
  root.h = full(root.k) * own.coupling;
  c.scratch->root_mobility =
      inverse(own.linear - symmetric_product(transpose(own.coupling), transpose(root.h)));
}

/// From each body's `load` and joint `torque`, which it uses up, to each body's `accel`.
template <class R>
TUMBLE_STAGE void solve_accelerations(const Character<R>& c) {
  const Topology& rig = *c.rig;
  // On the way in, `accel.angular` holds K·t.
  for (int i = rig.bodies - 1; i > 0; --i) {
    const int b = rig.by_level[i];
    BodySolve<R>& s = c.solve[b];
    const Vec3<R> t = s.torque + s.load.torque;
    Wrench<R>& parent = c.solve[rig.parent[b]].load;
    if (has_axis(rig.joint[b])) {
      const R about_axis = dot(c.body[b].hinge_axis, t);
      s.accel.angular.x = about_axis * s.k.xx;
      parent.add(c.body[b].arm,
                 {nmadd(s.g.x, about_axis, s.load.torque), nmadd(s.h.x, about_axis, s.load.force)});
    } else {
      s.accel.angular = s.k * t;
      parent.add(c.body[b].arm, {add_product(-s.torque, transpose(s.g), t),
                                 sub_product(s.load.force, transpose(s.h), t)});
    }
  }

  BodySolve<R>& root = c.solve[0];
  const Vec3<R> root_linear =
      c.scratch->root_mobility * sub_product(root.load.force, transpose(root.h), root.load.torque);
  root.accel = {sub_product(root.k * root.load.torque, root.h, root_linear), root_linear};

  for (int i = 1; i < rig.bodies; ++i) {
    const int b = rig.by_level[i];
    BodySolve<R>& s = c.solve[b];
    const Acceleration<R>& parent = c.solve[rig.parent[b]].accel;
    const Vec3<R> linear = parent.at(c.body[b].arm);
    if (has_axis(rig.joint[b])) {
      const R bend = sub_dot(sub_dot(s.accel.angular.x, s.g.x, parent.angular), s.h.x, linear);
      s.accel = {madd(c.body[b].hinge_axis, bend, parent.angular), linear};
    } else {
      const Vec3<R> carried = add_product(s.accel.angular, s.g, parent.angular);
      s.accel = {sub_product(carried, s.h, linear), linear};
    }
  }
}

}  // namespace tumble::kernel
