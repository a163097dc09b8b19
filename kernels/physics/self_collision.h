// Frictionless contact between a character's own shapes, each taken as a capsule.
//
// These forces cross the tree, so they cannot be implicit as the floor's are. Each pass takes a
// projected step λ ← max(0, λ − m·s), where m is the effective mass of the two bodies if they were
// free. Joints only add to that mass, so the step does not overshoot.
#pragma once

#include "kernels/physics/floor.h"

namespace tumble::kernel {

inline constexpr float kSelfMargin = 0.004F;     // m, beyond the distance that the shapes close
inline constexpr float kSelfCorrection = 0.03F;  // of the overlap, each step
/// Segments whose angle has a smaller squared sine count as parallel.
inline constexpr float kParallel = 1e-4F;
// A pair's clearance must never exceed its gap, or a lane's result would depend on when the other
// lanes have the pair measured. So it leaves room for how far the closest points of such segments
// may be off, as a share of their lengths, and for rounding, in metres.
inline constexpr float kClosestPointError = 0.02F;
inline constexpr float kRoundingAllowance = 0.001F;

template <class R>
TUMBLE_STAGE void place_capsules(const Character<R>& c, const Clock<R>& clock) {
  for (int s = 0; s < c.rig->shapes; ++s) {
    const BodyState<R>& body = c.body[c.rig->shape_body[s]];
    const CapsuleModel<R>& model = c.capsule[s];
    const Vec3<R> offset = body.turn * model.centre;
    const Vec3<R> vel = add_cross(body.vel - c.body[0].vel, body.spin, offset);
    const R travel = madd(length(body.spin), model.half_length, length(vel)) * clock.h;
    const Vec3<R> centre = body.pos - c.body[0].pos + offset;
    const Vec3<R> axis = body.turn * model.axis;
    PlacedCapsule<R>& placed = c.placed[s];
    const R moved =
        madd(length(axis - placed.axis), model.half_length, length(centre - placed.centre));
    // The odometer is nudged up by more than rounding can take from it.
    const R odometer = madd(placed.odometer, R(1 + 0x1p-22F), moved);
    const R ahead = travel + kSelfMargin / 2;
    placed = {centre, axis, ahead, odometer, odometer + ahead};
  }
}

/// How far along each of two segments their closest points lie. `apart` is from the second's
/// centre to the first's.
template <class R>
TUMBLE_INLINE void closest_points(const Vec3<R>& apart, const Vec3<R>& axis_a, const R& half_a,
                                  const Vec3<R>& axis_b, const R& half_b, R& along_a, R& along_b) {
  const R cosine = dot(axis_a, axis_b);
  const R on_a = dot(axis_a, apart);
  const R on_b = dot(axis_b, apart);
  const R sine_squared = max(nmadd(cosine, cosine, R(1)), R(kParallel));
  const R guess = clamp<R>(madd(cosine, on_b, -on_a) / sine_squared, -half_a, half_a);
  along_b = clamp<R>(madd(guess, cosine, on_b), -half_b, half_b);
  along_a = clamp<R>(madd(along_b, cosine, -on_a), -half_a, half_a);
}

/// The inverse of a free body's effective mass along `normal`, at `lever` = arm × normal.
template <class R>
TUMBLE_INLINE R mobility(const Character<R>& c, int b, const Vec3<R>& lever,
                         const Vec3<R>& normal) {
  const BodyModel<R>& model = c.body_model[b];
  const Vec3<R> local = transpose(c.body[b].turn) * add_cross(lever, normal, c.body[b].com);
  return add_dot(R(1) / model.mass, local, model.inverse_inertia * local);
}

/// The acceleration with which the two points part.
template <class R>
TUMBLE_INLINE R parting(const SelfContact<R>& contact, const Acceleration<R>& first,
                        const Acceleration<R>& second) {
  return dot(contact.normal, first.linear - second.linear) +
         sub_dot(dot(contact.first_lever, first.angular), contact.second_lever, second.angular);
}

// The list of contacts is narrowed in three short loops, so that the processor can overlap one
// pair's work with the next's.

/// Lists each pair whose shapes may have used up the room between them. Returns their count.
template <class R>
TUMBLE_STAGE int list_doubtful_pairs(const Character<R>& c) {
  int count = 0;
  for (int p = 0; p < c.rig->pairs; ++p) {
    const ShapePair pair = c.rig->pair[p];
    if (any(c.pair_memory[p].due < c.placed[pair.first].reach + c.placed[pair.second].reach)) {
      c.self[count++].key.value.pair = static_cast<std::uint16_t>(p);
    }
  }
  return count;
}

/// Measures them, and keeps those that are close. Until `start_self_contacts`, a contact's first
/// lever is its point, its `coasting` its gap, and its `mass` 1 where it is close.
template <class R>
TUMBLE_STAGE int keep_close_pairs(const Character<R>& c, int listed) {
  int count = 0;
  for (int i = 0; i < listed; ++i) {
    const std::uint16_t p = c.self[i].key.value.pair;
    const ShapePair pair = c.rig->pair[p];
    const PlacedCapsule<R>& a = c.placed[pair.first];
    const PlacedCapsule<R>& b = c.placed[pair.second];
    const R& half_a = c.capsule[pair.first].half_length;
    const R& half_b = c.capsule[pair.second].half_length;
    const Vec3<R> apart = a.centre - b.centre;
    R along_a(0);
    R along_b(0);
    closest_points(apart, a.axis, half_a, b.axis, half_b, along_a, along_b);
    const Vec3<R> between = nmadd(b.axis, along_b, madd(a.axis, along_a, apart));
    const R distance = sqrt(add_dot(R(kTiny), between, between));
    const R gap = distance - c.pair_distance[p];
    const auto first = static_cast<std::uint8_t>(c.rig->shape_body[pair.first]);
    const auto second = static_cast<std::uint8_t>(c.rig->shape_body[pair.second]);
    const Mask<R> can_meet = c.drive[first].ghost + c.drive[second].ghost < R(2);
    const Mask<R> close = can_meet & (gap < a.travel + b.travel);

    SelfContact<R>& contact = c.self[count];
    contact.normal = between * (R(1) / distance);
    contact.first_lever = madd(a.axis, along_a, a.centre + c.body[0].pos);
    contact.coasting = gap;
    contact.mass = select(close, R(1), R(0));
    contact.load = c.pair_memory[p].load;
    contact.key.value = {first, second, p};
    c.pair_memory[p] = {R(0),
                        nmadd(half_a + half_b, R(kClosestPointError), gap - kRoundingAllowance) +
                            (a.odometer + b.odometer)};
    count += any(close) ? 1 : 0;
  }
  return count;
}

/// Keeps those that are loaded, or are about to touch.
template <class R>
TUMBLE_STAGE int start_self_contacts(const Character<R>& c, int listed, const Clock<R>& clock) {
  int count = 0;
  for (int i = 0; i < listed; ++i) {
    const SelfContact<R>& close = c.self[i];
    const SelfKey key = close.key.value;
    const Vec3<R> normal = close.normal;
    const Vec3<R> point = close.first_lever;
    const R allowance =
        closing_allowance<R>(close.coasting, clock, kSelfCorrection, kMaxCorrectionSpeed);

    SelfContact<R>& contact = c.self[count];
    contact.normal = normal;
    contact.first_lever = cross(point - c.body[key.first].pos, normal);
    contact.second_lever = cross(point - c.body[key.second].pos, normal);
    const R coasting =
        madd(allowance, clock.rate,
             parting(contact, c.dynamics[key.first].coasting, c.dynamics[key.second].coasting));
    const Mask<R> is_close = close.mass > R(0);
    const Mask<R> loaded = close.load > R(0);
    const Mask<R> near = is_close & (loaded | (coasting < clock.rate * clock.rate * kSelfMargin));
    const R both = mobility(c, key.first, contact.first_lever, normal) +
                   mobility(c, key.second, contact.second_lever, normal);
    contact.mass = select(near, R(1) / both, R(0));
    contact.coasting = coasting;
    contact.load = select(near, close.load, R(0));
    contact.key.value = key;
    count += any(near) ? 1 : 0;
  }
  return count;
}

template <class R>
TUMBLE_INLINE void find_self_contacts(const Character<R>& c, const Clock<R>& clock) {
  place_capsules(c, clock);
  c.scratch->self_contacts.value =
      start_self_contacts(c, keep_close_pairs(c, list_doubtful_pairs(c)), clock);
}

template <class R>
TUMBLE_INLINE R next_load(const Character<R>& c, const SelfContact<R>& contact, const R& pace) {
  const R s = contact.coasting + parting(contact, c.solve[contact.key.value.first].accel,
                                         c.solve[contact.key.value.second].accel);
  return max(nmadd(contact.mass * pace, s, contact.load), R(0));
}

template <class R>
TUMBLE_INLINE void apply(const Character<R>& c, const SelfContact<R>& contact) {
  const R load = contact.load;
  const Vec3<R> force = contact.normal * load;
  Wrench<R>& first = c.solve[contact.key.value.first].load;
  first = {madd(contact.first_lever, load, first.torque), first.force + force};
  Wrench<R>& second = c.solve[contact.key.value.second].load;
  second = {nmadd(contact.second_lever, load, second.torque), second.force - force};
}

}  // namespace tumble::kernel
