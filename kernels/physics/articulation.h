// Featherstone's articulated-body algorithm, in world axes about each body's own joint, so that
// passing an inertia to the parent needs a shift and no rotation.
//
// A body with inertia [[A, B], [Bᵀ, C]] and load (n, f) gets the torque τ − D·(α − α_parent) from
// its joint, where D is d·I plus the inertias of the joint's limits. With K = (A + D)⁻¹, H = K·B
// and t = τ + n,
//
//   α = K·(t + D·α_parent) − H·a
//
// and the parent takes the inertia [[A·K·D, D·H], [·, C − Bᵀ·H]] and the load (D·K·t − τ, f −
// Hᵀ·t). A hinge about n is the same with K = n·nᵀ/(nᵀ·A·n + d), and I − A·K in place of D·K.
//
// `factor` does the work on inertias once. Each iteration of the solver then needs only loads.
#pragma once

#include "kernels/physics/pins.h"
#include "kernels/physics/self_collision.h"

namespace tumble::kernel {

/// The next three functions each factor a joint, and return the inertia that it passes on.
template <class R>
TUMBLE_INLINE SpatialInertia<R> factor_ball(const Character<R>& c, int b,
                                            const SpatialInertia<R>& body, const R& d) {
  BodySolve<R>& solve = c.solve[b];
  Sym3<R> implicit = Sym3<R>::diagonal(d);
  each_limit(c, b, [&](LimitRow<R>& row) {
    size_limit(row, add_dot(d, row.axis, body.angular * row.axis));
    implicit = add_outer(implicit, row.axis * row.inertia, row.axis);
  });
  const Sym3<R> k = inverse(body.angular + implicit);
  const Mat3<R> h = full(k) * body.coupling;
  solve.k = k;
  solve.h = h;
  solve.d = d;
  const Sym3<R> linear = body.linear - symmetric_product(transpose(body.coupling), transpose(h));
  if (!solve.joint.value.swing && !solve.joint.value.twist) {
    // The same bits as below, when D is diagonal.
    return {scaled(symmetric_product(full(body.angular), full(k)), d), scaled(h, d), linear};
  }
  return {symmetric_product(full(body.angular) * full(k), full(implicit)), full(implicit) * h,
          linear};
}

template <class R>
TUMBLE_INLINE SpatialInertia<R> factor_hinge(const Character<R>& c, int b,
                                             const SpatialInertia<R>& body, const R& d) {
  const Vec3<R>& axis = c.body[b].hinge_axis;
  const Vec3<R> angular = body.angular * axis;
  const Vec3<R> linear = transpose(body.coupling) * axis;
  R about_axis = add_dot(d, axis, angular);
  BodySolve<R>& solve = c.solve[b];
  if (solve.joint.value.twist) {
    size_limit(c.joint[b].twist, about_axis);
    about_axis = about_axis + c.joint[b].twist.inertia;
  }
  const R k = c.link(b).joint == Joint::kHinge ? R(R(1) / about_axis) : R(0);
  const Vec3<R> g = angular * k;
  const Vec3<R> h = linear * k;
  solve.k.xx = k;
  solve.h.x = h;
  solve.h.y = g;
  const Mat3<R>& m = body.coupling;
  return {add_outer(body.angular, -g, angular),
          {nmadd(h, angular.x, m.x), nmadd(h, angular.y, m.y), nmadd(h, angular.z, m.z)},
          add_outer(body.linear, -h, linear)};
}

/// In lanes where the joint is prescribed, the joint is rigid, and passes on the whole inertia.
template <class R>
TUMBLE_INLINE SpatialInertia<R> factor_prescribed(const Character<R>& c, int b,
                                                  const SpatialInertia<R>& body,
                                                  const SpatialInertia<R>& passed) {
  const Mask<R> rigid = is_prescribed(c, b);
  BodySolve<R>& solve = c.solve[b];
  solve.k.xx = select(rigid, R(0), solve.k.xx);
  solve.h.x = select(rigid, Vec3<R>::zero(), solve.h.x);
  solve.h.y = select(rigid, Vec3<R>::zero(), solve.h.y);
  return {select(rigid, body.angular, passed.angular),
          select(rigid, body.coupling, passed.coupling), select(rigid, body.linear, passed.linear)};
}

template <class R>
TUMBLE_INLINE void factor_root(const Character<R>& c, int b, const SpatialInertia<R>& body) {
  const FreeResponse<R> response = free_response(body);
  c.solve[b].k = response.k;
  c.solve[b].h = response.h;
  c.scratch->root_mobility = response.linear;
}

template <Variant V, class R>
TUMBLE_STAGE void factor(const Character<R>& c, const StepSettings& settings,
                         const Clock<R>& clock) {
  const auto assemble = [&](int b) {
    SpatialInertia<R> inertia = rigid_inertia(c, b);
    each_contact<V>(c, b, settings, [&](const ContactRow<R>& row, const auto& surface) {
      surface.add_mass(inertia, row);
    });
    if (has_pins<V>(settings)) {
      add_pin_mass(inertia, c.pin[b]);
    }
    c.solve[b].inertia = inertia;
  };
  Team<R>::inward(*c.tree, assemble, [&](int b) {
    SpatialInertia<R> articulated = c.solve[b].inertia;
    each_child(c, b, [&](int child) { articulated += c.solve[child].inertia; });
    measure_self_mobility(c, b, articulated);
    if (c.parent(b) < 0) {
      factor_root(c, b, articulated);
      return;
    }
    R d = (c.joint_model[b].damping + c.joint[b].added_damping) * clock.h;
    if (has_motors<V>(settings)) {
      d = d + c.joint[b].motor.inertia;
    }
    SpatialInertia<R> passed = has_axis(c.link(b).joint) ? factor_hinge(c, b, articulated, d)
                                                         : factor_ball(c, b, articulated, d);
    if (has_pins<V>(settings)) {
      passed = factor_prescribed(c, b, articulated, passed);
    }
    if (settings.features.loads || has_pins<V>(settings)) {
      c.reaction[b] = {passed.angular, passed.coupling};
    }
    c.solve[b].inertia = passed.shifted(c.body[b].arm);
  });
}

/// to + D·v, for a ball joint.
template <class R>
TUMBLE_INLINE Vec3<R> add_implicit(const Character<R>& c, int b, const Vec3<R>& to,
                                   const Vec3<R>& v) {
  Vec3<R> result = madd(v, c.solve[b].d, to);
  each_limit(c, b, [&](const LimitRow<R>& row) {
    result = madd(row.axis, dot(row.axis, v) * row.inertia, result);
  });
  return result;
}

/// A body's part of the inward sweep: from its `load` and `torque`, and its children's loads, to
/// the load that its parent takes.
template <Variant V, class R>
TUMBLE_INLINE void pass_load_up(const Character<R>& c, int b, const StepSettings& settings) {
  BodySolve<R>& s = c.solve[b];
  Wrench<R> load = s.pass.load;
  each_child(c, b, [&](int child) { load.add(c.body[child].arm, c.solve[child].pass.load); });
  const Joint type = c.link(b).joint;
  const Vec3<R> torque = s.pass.torque;
  const Vec3<R> t = torque + load.torque;
  if (type == Joint::kFree) {
    const Vec3<R> linear = c.scratch->root_mobility * sub_product(load.force, transpose(s.h), t);
    s.pass.accel = {sub_product(s.k * t, s.h, linear), linear};
  } else if (has_axis(type)) {
    const R about_axis = dot(c.body[b].hinge_axis, t);
    s.pass.torque.x = about_axis * s.k.xx;
    s.pass.load = {nmadd(s.h.y, about_axis, load.torque), nmadd(s.h.x, about_axis, load.force)};
  } else {
    Wrench<R> passed{add_implicit(c, b, -torque, s.k * t),
                     sub_product(load.force, transpose(s.h), t)};
    if (has_pins<V>(settings)) {
      const Mask<R> rigid = is_prescribed(c, b);
      passed = {select(rigid, load.torque, passed.torque), select(rigid, load.force, passed.force)};
    }
    s.pass.torque = t;
    s.pass.load = passed;
  }
}

/// A body's part of the outward sweep: from its parent's acceleration to its own.
template <Variant V, class R>
TUMBLE_INLINE void accelerate(const Character<R>& c, int b, const StepSettings& settings) {
  if (c.parent(b) < 0) {
    return;
  }
  BodySolve<R>& s = c.solve[b];
  const Acceleration<R> parent = c.solve[c.parent(b)].pass.accel;
  const Vec3<R> linear = parent.at(c.body[b].arm);
  if (has_axis(c.link(b).joint)) {
    const R bend = sub_dot(sub_dot(s.pass.torque.x, s.h.y, parent.angular), s.h.x, linear);
    s.pass.accel = {madd(c.body[b].hinge_axis, bend, parent.angular), linear};
    return;
  }
  Vec3<R> angular =
      sub_product(s.k * add_implicit(c, b, s.pass.torque, parent.angular), s.h, linear);
  if (has_pins<V>(settings)) {
    angular = select(is_prescribed(c, b), parent.angular, angular);
  }
  s.pass.accel = {angular, linear};
}

/// The total torque on a body through its joint, after the solve. This needs `Features::loads` or
/// pins.
template <class R>
TUMBLE_INLINE Vec3<R> joint_torque(const Character<R>& c, int b) {
  const BodyPass<R>& pass = c.solve[b].pass;
  const Vec3<R>& parent_angular = c.solve[c.parent(b)].pass.accel.angular;
  return add_product(add_product(-pass.load.torque, full(c.reaction[b].angular), parent_angular),
                     c.reaction[b].coupling, pass.accel.linear);
}

}  // namespace tumble::kernel
