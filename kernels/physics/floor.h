// Contact with the floor z = 0, with Coulomb friction, by ADMM.
//
// Let s = (the point's velocity over the step + gap/h)/h. A contact adds a point mass M to its
// body, and keeps a trial force y and its projection λ onto the friction cone. Each pass applies
// f = g − M·s, where g = 2λ − y, and then moves toward f = λ:
//
//   y ← y + 1.3·(f − λ)     λ ← y clamped to λn ≥ 0, |λt| ≤ μ·λn
#pragma once

#include "kernels/data/character.h"
#include "kernels/physics/clock.h"

namespace tumble::kernel {

inline constexpr float kOverRelaxation = 1.3F;
inline constexpr float kFloorMargin = 0.004F;       // m, beyond the distance that a point closes
inline constexpr float kFloorCorrection = 0.2F;     // of the penetration, each step
inline constexpr float kMaxCorrectionSpeed = 0.5F;  // m/s
// M, as shares of the character's mass: for a contact that carries or is about to, and otherwise.
// The first is at least the body's own mass, or an impact would not be solved in one step, and what
// is left of it would bounce the body.
inline constexpr float kFirmContactMass = 0.07F;
inline constexpr float kIdleContactMass = 0.008F;
// A contact is the surer to hold the more it bears, and the further it is from slipping. So M rises
// with each, in kg for a newton, up to a share of the character's mass.
inline constexpr float kMassForLoad = 0.2F;
inline constexpr float kMassForGrip = 0.1F;
inline constexpr float kMostContactMass = 0.25F;

/// A faster point is sliding, in m/s, even if a rise in friction leaves its force inside the cone.
inline constexpr float kFastestStick = 0.5F;
inline constexpr float kLeastBounceSpeed = 0.2F;  // m/s

/// The speed at which a gap may close over the step; for an overlap, minus the speed of its cure.
template <class R>
TUMBLE_INLINE R closing_allowance(const Like<R>& gap, const Clock<R>& clock, float correction,
                                  float max_speed) {
  const R speed = gap * clock.rate;
  return max(speed, max(speed * correction, R(-max_speed)));
}

/// Chooses M and the first y from last step's force and the motion that the contact expects.
template <class R>
TUMBLE_INLINE void start_floor_contact(FloorContact<R>& contact, const Mask<R>& near,
                                       const Vec3<R>& coasting, const Vec3<R>& last_load,
                                       const R& friction, const R& firm, const R& idle,
                                       const Clock<R>& clock) {
  const Vec3<R> load = select(near, last_load, Vec3<R>::zero());
  const Mask<R> loaded = load.z > R(0);
  const Mask<R> carries = loaded | (coasting.z < R(0));
  const R grip = friction * load.z;
  const R slip = sqrt(madd(coasting.x, coasting.x, coasting.y * coasting.y));
  const R sideways = sqrt(madd(load.x, load.x, load.y * load.y));
  const Mask<R> is_slow = slip < clock.rate * kFastestStick;
  const Mask<R> sticks = is_slow & (sideways < grip * 0.99F);
  const R sliding_mass = clamp<R>(grip / max(slip, R(kTiny)), idle, firm);
  const R most = idle * (kMostContactMass / kIdleContactMass);
  const auto firmer = [&](const R& mass) { return max(firm, min(mass, most)); };
  const R across =
      select(near, select(sticks, firmer((grip - sideways) * kMassForGrip), sliding_mass), R(0));
  const R up = select(near, select(carries, firmer(load.z * kMassForLoad), idle), R(0));

  contact.tangent_mass = across;
  contact.normal_mass = up;
  const Vec3<R> scaled{coasting.x * across, coasting.y * across, coasting.z * up};
  contact.coasting = scaled;
  contact.load = load;
  contact.trial = {select(sticks, load.x, load.x - scaled.x),
                   select(sticks, load.y, load.y - scaled.y),
                   select(carries, load.z, load.z - scaled.z)};
}

/// The speed at which a point is to leave the floor, or zero. The first step that loads it only
/// closes the gap, so `approach` keeps its speed from before that.
template <class R>
TUMBLE_INLINE R rebound_speed(R& approach, const R& rise, const R& last_load,
                              const R& restitution) {
  const Mask<R> landed = last_load > R(0);
  const R speed = select(landed & (approach > R(kLeastBounceSpeed)), approach * restitution, R(0));
  approach = select(landed, R(0), -rise);
  return speed;
}

/// Lists, body by body, the points that may reach the floor in this step.
template <bool Bounces, class R>
TUMBLE_STAGE void find_floor_contacts(const Character<R>& c, const Clock<R>& clock) {
  const Topology& rig = *c.rig;
  const R look_ahead = clock.h * 1.5F;
  const R idle = c.world->mass * kIdleContactMass;
  std::uint16_t count = 0;
  for (int b = 0; b < rig.bodies; ++b) {
    const BodyState<R>& body = c.body[b];
    // A point's height after the look-ahead is linear in its place on the body.
    const Vec3<R> sink = nmadd(body.turn.x, body.spin.y, body.turn.y * body.spin.x);
    const R margin = select(c.drive[b].ghost > R(0), R(-1e30F), R(kFloorMargin));
    const R firm = max(c.world->mass * kFirmContactMass, c.body_model[b].mass);
    c.solve[b].contacts.value = {count, count};
    const R& reach = c.body_model[b].reach;
    const R fastest = madd(abs(body.spin.x) + abs(body.spin.y), reach, abs(body.vel.z));
    if (!Bounces && !any(nmadd(fastest, look_ahead, body.pos.z - reach) < margin)) {
      for (int p = rig.first_point[b]; p < rig.first_point[b + 1]; ++p) {
        c.point_load[p] = Vec3<R>::zero();
      }
      continue;
    }
    for (int p = rig.first_point[b]; p < rig.first_point[b + 1]; ++p) {
      PointModel<R> point = c.point[p];
      if (rig.is_diagonal[p]) {
        const Vec3<R>& other = c.point[++p].centre;
        point.centre = select(dot(body.turn.z, other - point.centre) < R(0), other, point.centre);
      }
      const R gap = add_dot(body.pos.z - point.radius, body.turn.z, point.centre);
      const R rise = add_dot(body.vel.z, sink, point.centre);
      const Mask<R> near = madd(min(rise, R(0)), look_ahead, gap) < margin;
      const Vec3<R> last_load = c.point_load[p];
      c.point_load[p] = Vec3<R>::zero();
      R rebound(0);
      if constexpr (Bounces) {
        rebound = rebound_speed(c.point_approach[p], rise, last_load.z, c.extras[b].restitution);
      }
      if (!any(near)) {
        continue;
      }
      FloorContact<R>& contact = c.floor[count++];
      const Vec3<R> centre = body.turn * point.centre;
      const Vec3<R> arm{centre.x, centre.y, centre.z - point.radius};
      Vec3<R> coasting = c.dynamics[b].coasting.at(arm);
      const R centripetal = cross(body.spin, cross(body.spin, centre)).z;
      R allowance = closing_allowance<R>(gap, clock, kFloorCorrection, kMaxCorrectionSpeed);
      if constexpr (Bounces) {
        allowance = select(rebound > R(0), min(allowance, -rebound), allowance);
      }
      coasting.z = madd(allowance, clock.rate, madd(centripetal, R(0.5F), coasting.z));
      contact.key.value = {static_cast<std::uint16_t>(b), static_cast<std::uint16_t>(p)};
      contact.arm = arm;
      start_floor_contact(contact, near, coasting, last_load, c.drive[b].friction, firm, idle,
                          clock);
    }
    c.solve[b].contacts.value.end = count;
  }
}

/// f − λ
template <class R>
TUMBLE_INLINE Vec3<R> residual(const FloorContact<R>& contact, const Acceleration<R>& accel) {
  const Vec3<R> a = accel.at(contact.arm);
  const Vec3<R> rest = contact.load - contact.trial - contact.coasting;
  return {nmadd(a.x, contact.tangent_mass, rest.x), nmadd(a.y, contact.tangent_mass, rest.y),
          nmadd(a.z, contact.normal_mass, rest.z)};
}

/// `pace` is 1, or 0 in a lane that is to stay as it is.
template <class R>
TUMBLE_INLINE void iterate(FloorContact<R>& contact, const Vec3<R>& miss, const R& friction,
                           const R& pace) {
  const Vec3<R> y = madd(miss, pace * kOverRelaxation, contact.trial);
  const R normal = max(y.z, R(0));
  const R tangent = sqrt(madd(y.x, y.x, madd(y.y, y.y, R(kTiny))));
  const R scale = min(friction * normal / tangent, R(1));
  contact.trial = y;
  contact.load = {y.x * scale, y.y * scale, normal};
}

/// The part of f that does not depend on the acceleration.
template <class R>
TUMBLE_INLINE Vec3<R> explicit_force(const FloorContact<R>& contact) {
  return madd(contact.load, R(2), -(contact.trial + contact.coasting));
}

}  // namespace tumble::kernel
