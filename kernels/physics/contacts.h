// Contact rows, with Coulomb friction and compliance, solved by ADMM. Nothing here knows what a
// body has met: a stage such as ground.h finds the rows.
//
// In the surface's axes, let s = (the point's velocity over the step + the gap that may close/h)/h.
// A contact needs s_n + c·λ_n ≥ 0, where c is its compliance. The contact adds a point mass M to
// its body, and keeps a trial force y, whose projection onto the friction cone is λ. Each iteration
// applies f = 2λ − y − M·s, and then moves toward f = λ:
//
//   y ← y + 1.3·(f − λ)     λ_n = max(y_n, 0)/(1 + M·c)     λ_t = y_t, cut to the length μ·λ_n
#pragma once

#include <type_traits>

#include "kernels/physics/dynamics.h"
#include "kernels/physics/variant.h"

namespace tumble::kernel {

inline constexpr float kOverRelaxation = 1.3F;
// M, as fractions of the character's mass: firm for a contact that is loaded or about to be, and
// idle otherwise. The firm one is at least the body's own mass. With less, an impact would not be
// solved in one step, and the remainder would bounce the body.
inline constexpr float kFirmContactMass = 0.07F;
inline constexpr float kIdleContactMass = 0.008F;
// A contact is more certain to hold the more it bears and the further it is from slipping. So M
// rises with both, in kg per newton, up to a fraction of the character's mass.
inline constexpr float kMassForLoad = 0.14F;
inline constexpr float kMassForGrip = 0.1F;
/// M also rises with the deceleration that an impact needs, in kg per m/s².
inline constexpr float kMassForImpact = 0.04F;
inline constexpr float kMaxContactMass = 0.22F;
/// In m/s. A faster point is sliding, even if a rise in friction leaves its force inside the cone.
inline constexpr float kMaxStickingSpeed = 0.5F;
/// A contact sticks while its sideways force is under this fraction of the friction cone's limit.
inline constexpr float kStickingShare = 0.99F;
/// The greatest speed at which hard shapes that overlap are pushed apart, in m/s.
inline constexpr float kMaxCorrectionSpeed = 0.5F;

/// A hard surface whose axes are the world's. Most jobs have only this surface, which needs no
/// memory.
template <class R>
struct LevelSurface {
  R friction;

  TUMBLE_INLINE Vec3<R> to_local(const Vec3<R>& v) const { return v; }
  TUMBLE_INLINE Vec3<R> to_world(const Vec3<R>& v) const { return v; }
  TUMBLE_INLINE R normal_load(const R& trial) const { return max(trial, R(0)); }
  TUMBLE_INLINE void add_mass(SpatialInertia<R>& inertia, const ContactRow<R>& row) const {
    inertia.add_point_mass(row.arm, row.tangent_mass, row.normal_mass);
  }
};

/// The axes of a level surface. This gives the same bits as the identity matrix, with no
/// arithmetic.
struct LevelAxes {};

template <class T>
TUMBLE_INLINE const T& operator*(LevelAxes /*axes*/, const T& value) {
  return value;
}

TUMBLE_INLINE LevelAxes transpose(LevelAxes axes) { return axes; }

/// `Axes` is a Mat3 of two tangents and the normal, or LevelAxes.
template <class R, class Axes>
struct SoftSurface : ContactSoftness<R> {
  Axes axes;

  TUMBLE_INLINE Vec3<R> to_local(const Vec3<R>& v) const { return axes * v; }
  TUMBLE_INLINE Vec3<R> to_world(const Vec3<R>& v) const { return transpose(axes) * v; }
  TUMBLE_INLINE R normal_load(const R& trial) const {
    return max(max(trial, R(0)) * this->softness,
               madd(trial, this->core_softness, -this->core_offset));
  }
  TUMBLE_INLINE void add_mass(SpatialInertia<R>& inertia, const ContactRow<R>& row) const {
    inertia.add_point_mass(row.arm, row.tangent_mass, row.tangent_mass);
    if constexpr (std::is_same_v<Axes, LevelAxes>) {
      inertia.add_upright_mass(row.arm, row.normal_mass - row.tangent_mass);
    } else {
      inertia.add_directed_mass(row.arm, axes.z, row.normal_mass - row.tangent_mass);
    }
  }
};

/// Calls work(row, surface) for each of a body's contacts.
template <Variant V, class R, class Work>
TUMBLE_INLINE void each_contact(const Character<R>& c, int b, const StepSettings& settings,
                                const Work& work) {
  const int first = c.link(b).first_point;
  const int end = first + c.solve[b].rows.value.contacts;
  // The scene's rows come after the ground's.
  const auto is_hard = [&](int i) {
    return !has_surfaces<V>(settings) &&
           (!has_scene<V>(c.count) || c.contact[i].point.value < c.link(b).end_point);
  };
  int i = first;
  if (i < end && is_hard(i)) {
    for (const LevelSurface<R> floor{c.drive[b].friction}; i < end && is_hard(i); ++i) {
      work(c.contact[i], floor);
    }
  }
  for (; V == Variant::kSoft && i < end; ++i) {
    work(c.contact[i], SoftSurface<R, LevelAxes>{c.softness[i], {}});
  }
  for (; V == Variant::kGeneral && i < end; ++i) {
    work(c.contact[i], SoftSurface<R, Mat3<R>>{c.softness[i], c.contact_axes[i]});
  }
}

/// The speed at which a gap may close over the step. For an overlap, the speed is negative.
template <class R>
TUMBLE_INLINE R closing_allowance(const Like<R>& gap, const Clock<R>& clock,
                                  const Like<R>& correction, const Like<R>& max_speed) {
  const R speed = gap * clock.rate;
  return max(speed, max(speed * correction, -max_speed));
}

/// Chooses M and the first y. `bias` is s with no acceleration, and `load` is last step's λ. The
/// lanes that are not `near` get a row that does nothing.
template <class R>
TUMBLE_INLINE void start_contact(ContactRow<R>& row, const Mask<R>& near, const Vec3<R>& bias,
                                 const Vec3<R>& last_load, const R& friction, const R& body_mass,
                                 const R& character_mass, const Clock<R>& clock) {
  const R firm = max(character_mass * kFirmContactMass, body_mass);
  const R idle = character_mass * kIdleContactMass;
  const auto firmer = [&](const R& mass) -> R {
    return max(firm, min(mass, character_mass * kMaxContactMass));
  };
  const Vec3<R> load = select(near, last_load, Vec3<R>::zero());
  const Mask<R> loaded = load.z > R(0);
  const Mask<R> carries = loaded | (bias.z < R(0));
  const R grip = friction * load.z;
  const R slip = sqrt(madd(bias.x, bias.x, bias.y * bias.y));
  const R sideways = sqrt(madd(load.x, load.x, load.y * load.y));
  const Mask<R> is_slow = slip < clock.rate * kMaxStickingSpeed;
  const Mask<R> sticks = is_slow & (sideways < grip * kStickingShare);
  const R sliding_mass = clamp<R>(grip / max(slip, R(kTiny)), idle, firm);
  const R across =
      select(near, select(sticks, firmer((grip - sideways) * kMassForGrip), sliding_mass), R(0));
  const R up = select(
      near,
      select(carries, firmer(madd(max(-bias.z, R(0)), R(kMassForImpact), load.z * kMassForLoad)),
             idle),
      R(0));

  row.tangent_mass = across;
  row.normal_mass = up;
  row.bias = {bias.x * across, bias.y * across, bias.z * up};
  row.trial = {select(sticks, load.x, load.x - row.bias.x),
               select(sticks, load.y, load.y - row.bias.y),
               select(carries, load.z, load.z - row.bias.z)};
  row.residual = Vec3<R>::zero();
}

/// Makes a started row soft. Its force is −s/c, and past s = −s₀ the core adds −(s + s₀)/c₀. So λ
/// is the larger of two linear functions of y. `bias` is as it was for `start_contact`.
///
/// M is put in series with the compliance, so for a very soft contact one iteration is exact.
template <class R>
TUMBLE_INLINE void soften_contact(ContactRow<R>& row, ContactSoftness<R>& surface, const R& bias,
                                  const R& compliance, const R& per_core_compliance, const R& s0) {
  const R core_compliance = compliance / madd(compliance, per_core_compliance, R(1));  // c and c₀
  const R expected = select(bias + s0 < R(0), core_compliance, compliance);
  const R share = R(1) / madd(row.normal_mass, expected, R(1));
  const R mass = row.normal_mass * share;
  row.normal_mass = mass;
  row.bias.z = row.bias.z * share;
  const R stretch = madd(mass, compliance, R(1));
  const R core_stretch = madd(mass, core_compliance, R(1));
  const R shift = mass * core_compliance * (s0 * per_core_compliance);
  surface.softness = R(1) / stretch;
  surface.core_softness = R(1) / core_stretch;
  surface.core_offset = shift * surface.core_softness;
  const R y = row.trial.z;
  row.trial.z = select(y > R(0), min(y * stretch, madd(y, core_stretch, shift)), y * share);
}

/// λ, from y.
template <class R, class Surface>
TUMBLE_INLINE Vec3<R> project_onto_cone(const Vec3<R>& y, const Surface& surface) {
  const R normal = surface.normal_load(y.z);
  const R tangent = sqrt(madd(y.x, y.x, madd(y.y, y.y, R(kTiny))));
  const R scale = min(surface.friction * normal / tangent, R(1));
  return {y.x * scale, y.y * scale, normal};
}

/// Moves y by `relaxation` times the residual. Returns the part of f that does not depend on the
/// acceleration, in world axes.
template <class R, class Surface>
TUMBLE_INLINE Vec3<R> update_contact(ContactRow<R>& row, const Surface& surface,
                                     const R& relaxation) {
  const Vec3<R> y = madd(row.residual, relaxation, row.trial);
  const Vec3<R> load = project_onto_cone(y, surface);
  const Vec3<R> rest = load - (y + row.bias);
  row.trial = y;
  row.residual = rest;
  return surface.to_world(load + rest);
}

/// Completes the residual, and returns it.
template <class R, class Surface>
TUMBLE_INLINE Vec3<R> measure_contact(ContactRow<R>& row, const Surface& surface,
                                      const Acceleration<R>& accel) {
  const Vec3<R> a = surface.to_local(accel.at(row.arm));
  Vec3<R> residual{nmadd(a.x, row.tangent_mass, row.residual.x),
                   nmadd(a.y, row.tangent_mass, row.residual.y),
                   nmadd(a.z, row.normal_mass, row.residual.z)};
  row.residual = residual;
  return residual;
}

}  // namespace tumble::kernel
