// The loop that reconciles contacts, limits and torque caps: one factorisation, then cheap passes
// over the tree.
#pragma once

#include "kernels/physics/articulation.h"
#include "kernels/physics/motor.h"
#include "kernels/physics/self_collision.h"

namespace tumble::kernel {

/// Sets each body's `load` and `torque` for a pass. With `Iterate`, every constraint first takes a
/// step from the accelerations of the pass before.
template <bool Powered, bool Iterate, class R>
TUMBLE_STAGE void gather_loads(const Character<R>& c) {
  const Topology& rig = *c.rig;
  for (int b = 0; b < rig.bodies; ++b) {
    BodySolve<R>& solve = c.solve[b];
    Wrench<R> load = solve.free_load;
    for (int i = solve.first_contact.value; i < solve.last_contact.value; ++i) {
      FloorContact<R>& contact = c.floor[i];
      if constexpr (Iterate) {
        iterate(contact, resisted_motion(contact, solve.accel), c.body_model[b].friction);
      }
      load.add_force(contact.arm, contact.push - contact.coasting);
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
          iterate(row, accel);
        }
        torque = add_limit_torque(torque, row);
      }
    };
    add_limit(c.limits[b].swing);
    add_limit(c.limits[b].twist);
    if constexpr (Powered) {
      if constexpr (Iterate) {
        iterate(c.motor[b], accel, c.joint_model[b].torque_cap);
      }
      torque += c.motor[b].push;
    }
    c.solve[b].torque = torque;
  }

  for (int i = 0; i < c.scratch->self_contacts.value; ++i) {
    if constexpr (Iterate) {
      c.self[i].load = next_load(c, c.self[i]);
    }
    apply(c, c.self[i]);
  }
}

template <bool Powered, class R>
TUMBLE_INLINE void solve_constraints(const Character<R>& c, const Clock<R>& clock, int passes) {
  // The second round is taken only if a motor ends past its cap. It repeats the last pass, so the
  // lanes that did not need it come out the same.
  for (int round = 0; round < 2; ++round) {
    factor<Powered>(c, clock, round == 0);
    gather_loads<Powered, false>(c);
    for (int left = round == 0 ? passes : 1; left > 0; --left) {
      solve_accelerations(c);
      if (left > 1) {
        gather_loads<Powered, true>(c);
      }
    }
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
  Vec3<R> outside = c.world->gravity * c.world->mass;
  for (int b = 0; b < rig.bodies; ++b) {
    const BodySolve<R>& solve = c.solve[b];
    BodyTally<R>& tally = c.body_tally[b];
    const Vec3<R> from_pivot = c.body[b].pos - c.tally->pivot;
    if (solve.first_contact.value < solve.last_contact.value) {
      Wrench<R> ground = Wrench<R>::zero();
      for (int i = solve.first_contact.value; i < solve.last_contact.value; ++i) {
        FloorContact<R>& contact = c.floor[i];
        const Vec3<R> resisted = resisted_motion(contact, solve.accel);
        ground.add_force(contact.arm, contact.push - resisted);
        iterate(contact, resisted, c.body_model[b].friction);
        c.point_load[contact.point.value] = contact.load;
      }
      tally.ground.add(from_pivot, ground);
      outside += ground.force;
    }
    if constexpr (Powered) {
      tally.assist.add(from_pivot, c.dynamics[b].assist);
      outside += c.dynamics[b].assist.force;
    }
    if (b == 0) {
      continue;
    }

    const Vec3<R> accel = joint_acceleration(c, b);
    const auto final_load = [&](LimitRow<R>& row) -> R {
      if (row.engaged.value == 0) {
        return R(0);
      }
      iterate(row, accel);
      return row.load;
    };
    c.joint_memory[b] = {accel, final_load(c.limits[b].swing), final_load(c.limits[b].twist)};
    if constexpr (Powered) {
      tally.motor += applied_torque(c.motor[b], accel);
    }
  }
  for (int i = 0; i < c.scratch->self_contacts.value; ++i) {
    c.pair_load[c.self[i].pair.value] = next_load(c, c.self[i]);
  }
  c.tally->momentum = madd(outside, clock.h, c.tally->momentum);
}

}  // namespace tumble::kernel
