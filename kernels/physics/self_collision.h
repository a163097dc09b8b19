// Frictionless contact between a character's own shapes, each taken as a capsule.
//
// These forces cross the tree, so they cannot be implicit as the ground's are. Each iteration takes
// a projected step λ ← max(0, λ − m·s), where m is the effective mass of the two bodies, each with
// its subtree and their ground contacts, if they were cut from their parents. The parents only add
// to that mass, and a body shares its own among its contacts, so the step does not overshoot.
#pragma once

#include "kernels/math/segments.h"
#include "kernels/physics/contacts.h"

namespace tumble::kernel {

inline constexpr float kSelfMargin = 0.004F;  // m, beyond the distance that the shapes close
/// The share of an overlap that is undone in a second, and the most in one step. If a step undid a
/// larger share of the overlap than the iterations remove of a load's error, the contact would
/// tremble.
inline constexpr float kSelfCorrectionRate = 12;
inline constexpr float kMaxSelfCorrection = 0.1F;
/// Each of a body's other contacts adds this share to its mobility.
inline constexpr float kCrowding = 0.4F;
// A pair's clearance must never exceed its gap, or a lane's result would depend on when the other
// lanes have the pair measured. So the clearance leaves room for how far the closest points of
// nearly parallel segments may be off, as a share of their lengths, and for rounding, in metres.
inline constexpr float kClosestPointError = 0.02F;
inline constexpr float kRoundingAllowance = 0.001F;

template <class R>
TUMBLE_STAGE void place_capsules(const Character<R>& c) {
  Team<R>::each(c.count.shapes, [&](int s) {
    const BodyState<R>& body = c.body[c.rig->shape_body[s]];
    const CapsuleModel<R>& model = c.capsule[s];
    const Vec3<R> centre = add_product(body.pos - c.body[0].pos, body.rotation, model.centre);
    const Vec3<R> axis = body.rotation * model.axis;
    PlacedCapsule<R>& placed = c.placed[s];
    // The further of the segment's two ends has moved by this. The next step will be much the same.
    const Vec3<R> shift = centre - placed.centre;
    const Vec3<R> swing = (axis - placed.axis) * model.half_length;
    const R moved =
        sqrt(madd(abs(dot(shift, swing)), R(2), add_dot(dot(shift, shift), swing, swing)));
    // The odometer is nudged up by more than rounding can take from it.
    const R odometer = madd(placed.odometer, R(1 + 0x1p-22F), moved);
    const R travel = moved + kSelfMargin / 2;
    placed = {centre, axis, travel, odometer};
    c.reach[s] = odometer + travel;
  });
}

/// The acceleration with which two points separate. `levers` are their arms × the normal.
template <class R>
TUMBLE_INLINE R separating_acceleration(const Vec3<R>& normal, const Vec3<R>* levers,
                                        const Acceleration<R>& first,
                                        const Acceleration<R>& second) {
  return dot(normal, first.linear - second.linear) +
         sub_dot(dot(levers[0], first.angular), levers[1], second.angular);
}

// The list of contacts is narrowed in three short loops, so that a CPU can overlap one pair's work
// with the next's. Each returns the length of its list.

/// Lists each pair whose shapes may have used up the room between them.
template <class R>
TUMBLE_STAGE int list_candidate_pairs(const Character<R>& c) {
  struct Item {
    bool is_kept;
    int pair;
  };
  return Team<R>::compact(
      c.count.pairs,
      [&](int p) {
        const ShapePair pair = c.rig->pair[p];
        const R reach = c.reach[pair.first] + c.reach[pair.second];
        return Item{any<R>(c.pair_memory[p].due < reach), p};
      },
      [&](int slot, const Item& item) { c.candidate_pair[slot].value = item.pair; });
}

/// Measures the candidate pairs, and lists those that are close.
template <class R>
TUMBLE_STAGE int list_close_pairs(const Character<R>& c, int candidates) {
  struct Item {
    bool is_kept;
    SelfKey key;
    Vec3<R> normal, point;
    R gap, is_close, last_load;
  };
  const auto measure = [&](int i) {
    const int p = c.candidate_pair[i].value;
    const ShapePair pair = c.rig->pair[p];
    const PlacedCapsule<R>& a = c.placed[pair.first];
    const PlacedCapsule<R>& b = c.placed[pair.second];
    const R half_a = c.capsule[pair.first].half_length;
    const R half_b = c.capsule[pair.second].half_length;
    const Vec3<R> apart = a.centre - b.centre;
    R along_a(0);
    R along_b(0);
    closest_points(apart, a.axis, half_a, b.axis, half_b, along_a, along_b);
    const Vec3<R> between = nmadd(b.axis, along_b, madd(a.axis, along_a, apart));
    const R distance = sqrt(add_dot(R(kTiny), between, between));
    const R gap = distance - c.pair_distance[p];
    const SelfKey key{static_cast<std::uint8_t>(c.rig->shape_body[pair.first]),
                      static_cast<std::uint8_t>(c.rig->shape_body[pair.second]),
                      static_cast<std::uint16_t>(p)};
    const Mask<R> can_meet =
        c.drive[key.first].collision_filter + c.drive[key.second].collision_filter < R(2);
    const Mask<R> is_close = can_meet & (gap < a.travel + b.travel);
    const R last_load = c.pair_memory[p].load;
    const R room = nmadd(half_a + half_b, R(kClosestPointError), gap - kRoundingAllowance);
    c.pair_memory[p] = {R(0), room + (a.odometer + b.odometer)};
    return Item{any<R>(is_close),
                key,
                between * (R(1) / distance),
                madd(a.axis, along_a, a.centre + c.body[0].pos),
                gap,
                one_where<R>(is_close),
                last_load};
  };
  return Team<R>::compact(candidates, measure, [&](int slot, const Item& item) {
    ClosePair<R>& close = c.close_pair[slot];
    close.normal = item.normal;
    close.point = item.point;
    close.gap = item.gap;
    close.is_close = item.is_close;
    close.last_load = item.last_load;
    close.key.value = item.key;
  });
}

/// Makes a contact of each close pair that is loaded, or is about to touch.
template <class R>
TUMBLE_STAGE int list_self_contacts(const Character<R>& c, int close_pairs, const Clock<R>& clock) {
  struct Item {
    bool is_kept;
    SelfKey key;
    Vec3<R> normal, lever[2];
    R mass, bias, load;
  };
  const R correction = min(clock.h * kSelfCorrectionRate, R(kMaxSelfCorrection));
  const auto start = [&](int i) {
    const ClosePair<R>& close = c.close_pair[i];
    const SelfKey key = close.key.value;
    const Vec3<R> normal = close.normal;
    const Vec3<R> lever[2] = {cross(close.point - c.body[key.first].pos, normal),
                              cross(close.point - c.body[key.second].pos, normal)};
    const R allowance = closing_allowance<R>(close.gap, clock, correction, R(kMaxCorrectionSpeed));
    const R bias = madd(allowance, clock.rate,
                        separating_acceleration(normal, lever, free_motion(c, key.first, clock),
                                                free_motion(c, key.second, clock)));
    const Mask<R> is_close = close.is_close > R(0);
    const Mask<R> loaded = close.last_load > R(0);
    const Mask<R> near = is_close & (loaded | (bias < clock.rate * clock.rate * kSelfMargin));
    return Item{any<R>(near),
                key,
                normal,
                {lever[0], lever[1]},
                one_where<R>(near),
                bias,
                select(near, close.last_load, R(0))};
  };
  return Team<R>::compact(close_pairs, start, [&](int slot, const Item& item) {
    SelfContact<R>& contact = c.self_contact(slot);
    contact.normal = item.normal;
    contact.lever[0] = item.lever[0];
    contact.lever[1] = item.lever[1];
    contact.mass = item.mass;
    contact.bias = item.bias;
    contact.load = item.load;
    contact.key.value = item.key;
  });
}

/// Lists the contacts, and threads each body's own together so that the body can gather them.
template <class R>
TUMBLE_INLINE void find_self_contacts(const Character<R>& c, bool enabled, const Clock<R>& clock) {
  int count = 0;
  if (enabled) {
    place_capsules(c);
    count = list_self_contacts(c, list_close_pairs(c, list_candidate_pairs(c)), clock);
  }
  Team<R>::once([&] {
    c.scratch->self_contacts.value = count;
    for (int i = count - 1; i >= 0; --i) {
      SelfContact<R>& contact = c.self_contact(i);
      std::int16_t& first = c.solve[contact.key.value.first].rows.value.first_self;
      std::int16_t& second = c.solve[contact.key.value.second].rows.value.first_self;
      contact.next.value = {{first, second}};
      first = static_cast<std::int16_t>(2 * i);
      second = static_cast<std::int16_t>(2 * i + 1);
    }
  });
}

/// Calls work(contact, side) for each of a body's self contacts.
template <class R, class Work>
TUMBLE_INLINE void each_self_contact(const Character<R>& c, int b, const Work& work) {
  for (int entry = c.solve[b].rows.value.first_self; entry >= 0;) {
    SelfContact<R>& contact = c.self_contact(entry >> 1);
    work(contact, entry & 1);
    entry = contact.next.value.of_side[entry & 1];
  }
}

/// Finds how a body gives way at each of its contacts. `inertia` is the articulated one.
template <class R>
TUMBLE_INLINE void measure_self_mobility(const Character<R>& c, int b,
                                         const SpatialInertia<R>& inertia) {
  if (c.solve[b].rows.value.first_self < 0) {
    return;
  }
  R contacts(0);
  each_self_contact(c, b, [&](const SelfContact<R>& contact, int /*side*/) {
    contacts = contacts + one_where<R>(contact.mass > R(0));
  });
  const R crowding = madd(max(contacts - 1.0F, R(0)), R(kCrowding), R(1));
  const FreeResponse<R> response = free_response(inertia);
  each_self_contact(c, b, [&](SelfContact<R>& contact, int side) {
    const Vec3<R>& lever = contact.lever[side];
    const Vec3<R> force = sub_product(contact.normal, transpose(response.h), lever);
    contact.mobility[side] =
        add_dot(dot(lever, response.k * lever), force, response.linear * force) * crowding;
  });
}

template <class R>
TUMBLE_STAGE void size_self_contacts(const Character<R>& c) {
  Team<R>::each(c.scratch->self_contacts.value, [&](int i) {
    SelfContact<R>& contact = c.self_contact(i);
    contact.mass =
        select(contact.mass > R(0), R(1) / (contact.mobility[0] + contact.mobility[1]), R(0));
  });
}

/// Adds the loads of a body's self contacts, about its origin.
template <class R>
TUMBLE_INLINE void add_self_loads(const Character<R>& c, int b, Wrench<R>& to) {
  each_self_contact(c, b, [&](const SelfContact<R>& contact, int side) {
    const R load = contact.load * R(static_cast<float>(1 - 2 * side));
    to = {madd(contact.lever[side], load, to.torque), madd(contact.normal, load, to.force)};
  });
}

/// Finds each contact's next load, and returns the sum of the squared changes.
template <class R>
TUMBLE_STAGE R measure_self_contacts(const Character<R>& c) {
  return sum<R>(c.scratch->self_contacts.value, [&](int i) -> R {
    SelfContact<R>& contact = c.self_contact(i);
    const SelfKey key = contact.key.value;
    const R s = contact.bias + separating_acceleration(contact.normal, contact.lever,
                                                       c.solve[key.first].pass.accel,
                                                       c.solve[key.second].pass.accel);
    contact.next_load = max(nmadd(contact.mass, s, contact.load), R(0));
    const R change = contact.next_load - contact.load;
    return change * change;
  });
}

template <class R>
TUMBLE_INLINE void update_self_contacts(const Character<R>& c, const Mask<R>& active) {
  Team<R>::each(c.scratch->self_contacts.value, [&](int i) {
    SelfContact<R>& contact = c.self_contact(i);
    contact.load = select(active, contact.next_load, contact.load);
  });
}

/// Keeps the loads for the next step to start from. A loaded pair is measured at every step.
template <class R>
TUMBLE_INLINE void remember_self_contacts(const Character<R>& c) {
  Team<R>::each(c.scratch->self_contacts.value, [&](int i) {
    const SelfContact<R>& contact = c.self_contact(i);
    PairMemory<R>& memory = c.pair_memory[contact.key.value.pair];
    memory = {contact.next_load, select(contact.next_load > R(0), R(0), memory.due)};
  });
}

}  // namespace tumble::kernel
