// The loop that reconciles contacts, limits and torque caps: one factorisation, then cheap passes
// over the tree.
#pragma once

#include "kernels/physics/articulation.h"
#include "kernels/physics/motor.h"
#include "kernels/physics/self_collision.h"

namespace tumble::kernel {

/// A character stops iterating when what its constraints miss by is under this share of its weight.
inline constexpr float kSolverTolerance = 0.003F;
/// Each pass widens that by this over the most passes. A small miss that lingers is between
/// contacts that hold the same thing twice; it moves nothing, and the next step goes on from it.
inline constexpr float kToleranceGrowth = 6.4F;
/// For weighing a torque against a force: the inverse square of a lever of a third of a metre.
inline constexpr float kTorqueWeight = 9;

/// Sets each body's `load` and `torque` for a pass. With `Iterate`, every constraint first takes a
/// step from the accelerations of the pass before, except in lanes whose `pace` is 0, and the sum
/// of their squared misses is returned.
template <bool Powered, bool Iterate, class R>
TUMBLE_STAGE R gather_loads(const Character<R>& c, const R& pace) {
  const Topology& rig = *c.rig;
  R force_miss(0);
  R torque_miss(0);
  for (int b = 0; b < rig.bodies; ++b) {
    BodySolve<R>& solve = c.solve[b];
    Wrench<R> load = solve.free_load;
    const ContactRange range = solve.contacts.value;
    for (int i = range.first; i < range.end; ++i) {
      FloorContact<R>& contact = c.floor[i];
      if constexpr (Iterate) {
        const Vec3<R> miss = residual(contact, solve.accel);
        force_miss = force_miss + dot(miss, miss);
        iterate(contact, miss, c.drive[b].friction, pace);
      }
      load.add_force(contact.arm, explicit_force(contact));
    }
    solve.load = load;
  }

  for (int b = 1; b < rig.bodies; ++b) {
    Vec3<R> accel = Vec3<R>::zero();
    if constexpr (Iterate) {
      accel = joint_acceleration(c, b);
    }
    Vec3<R> torque = c.solve[b].free_torque;
    const auto add_limit = [&](LimitRow<R>& row) {
      if (row.engaged.value != 0) {
        if constexpr (Iterate) {
          const R miss = iterate(row, accel, pace);
          torque_miss = madd(miss, miss, torque_miss);
        }
        torque = add_limit_torque(torque, row);
      }
    };
    add_limit(c.limits[b].swing);
    add_limit(c.limits[b].twist);
    if constexpr (Powered) {
      if constexpr (Iterate) {
        torque_miss = torque_miss + iterate(c.motor[b], accel, c.drive[b].torque_cap, pace);
      }
      torque += c.motor[b].push;
    }
    c.solve[b].torque = torque;
  }

  const int self_contacts = c.scratch->self_contacts.value;
  for (int i = 0; i < self_contacts; ++i) {
    if constexpr (Iterate) {
      const R load = next_load(c, c.self[i], pace);
      const R miss = load - c.self[i].load;
      force_miss = madd(miss, miss, force_miss);
      c.self[i].load = load;
    }
    apply(c, c.self[i]);
  }
  return madd(torque_miss, R(kTorqueWeight), force_miss);
}

/// Each lane iterates until it meets the tolerance, or for `most_passes`. From then on the passes
/// that other lanes need only repeat its last.
template <bool Powered, class R>
TUMBLE_INLINE void run_passes(const Character<R>& c, int most_passes, bool pins) {
  const R growth(1 + kToleranceGrowth / static_cast<float>(most_passes));
  R tolerance = c.world->mass * (9.81F * kSolverTolerance);
  R pace(1);
  gather_loads<Powered, false>(c, pace);
  if (pins) {
    gather_pins<false>(c, pace);
  }
  for (int pass = 1;; ++pass) {
    solve_accelerations(c);
    if (pass == most_passes || !any(pace > R(0))) {
      return;
    }
    R missed = gather_loads<Powered, true>(c, pace);
    if (pins) {
      missed = missed + gather_pins<true>(c, pace);
    }
    pace = select(missed > tolerance * tolerance, pace, R(0));
    tolerance = tolerance * growth;
  }
}

template <bool Powered, class R>
TUMBLE_INLINE void solve_constraints(const Character<R>& c, const Clock<R>& clock, int passes,
                                     bool pins) {
  // The second round is taken only if a motor ends past its cap. It repeats the last pass, so the
  // lanes that did not need it come out the same.
  for (int round = 0; round < 2; ++round) {
    factor<Powered>(c, clock, round == 0, pins);
    run_passes<Powered>(c, round == 0 ? passes : 1, pins);
    if (!Powered || round == 1 || !clamp_motors(c)) {
      break;
    }
  }
}

/// Adds the forces that the last pass really applied to the frame's sums and to the momentum, and
/// keeps the solution for the next step to start from.
template <bool Powered, class R>
TUMBLE_STAGE void settle_forces(const Character<R>& c, const Clock<R>& clock) {
  const Topology& rig = *c.rig;
  Vec3<R> outside = c.scratch->outside_force;
  for (int b = 0; b < rig.bodies; ++b) {
    const BodySolve<R>& solve = c.solve[b];
    BodyTally<R>& tally = c.body_tally[b];
    const Vec3<R> from_pivot = c.body[b].pos - c.tally->pivot;
    if (solve.contacts.value.first < solve.contacts.value.end) {
      Wrench<R> ground = Wrench<R>::zero();
      for (int i = solve.contacts.value.first; i < solve.contacts.value.end; ++i) {
        FloorContact<R>& contact = c.floor[i];
        const Vec3<R> miss = residual(contact, solve.accel);
        ground.add_force(contact.arm, contact.load + miss);
        iterate(contact, miss, c.drive[b].friction, R(1));
        c.point_load[contact.key.value.point] = contact.load;
      }
      tally.ground.add(from_pivot, ground);
      outside += ground.force;
    }
    if (b == 0) {
      continue;
    }

    const Vec3<R> accel = joint_acceleration(c, b);
    const auto final_load = [&](LimitRow<R>& row) -> R {
      if (row.engaged.value == 0) {
        return R(0);
      }
      iterate(row, accel, R(1));
      return row.load;
    };
    JointMemory<R>& memory = c.joint_memory[b];
    memory.acceleration = accel;
    memory.swing_load = final_load(c.limits[b].swing);
    memory.twist_load = final_load(c.limits[b].twist);
    if constexpr (Powered) {
      tally.motor += applied_torque(c.motor[b], accel);
    }
  }
  for (int i = 0; i < c.scratch->self_contacts.value; ++i) {
    PairMemory<R>& memory = c.pair_memory[c.self[i].key.value.pair];
    memory.load = next_load(c, c.self[i], R(1));
    memory.due = select(memory.load > R(0), R(0), memory.due);
  }
  c.tally->momentum = madd(outside, clock.h, c.tally->momentum);
}

}  // namespace tumble::kernel
