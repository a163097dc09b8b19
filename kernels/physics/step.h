// The step, once, for every kind of Real.
#pragma once

#include "kernels/physics/controller.h"
#include "kernels/physics/keyframe.h"
#include "kernels/physics/kinematics.h"
#include "kernels/physics/reference.h"
#include "kernels/physics/solver.h"

namespace tumble::kernel {

/// Readies a tile that holds its record, and zeros in the rest of what is kept.
template <class R>
TUMBLE_INLINE void begin_motion(const Character<R>& c) {
  c.tally->momentum = place_bodies(c);
  c.tally->pivot = c.body[0].pos;
  for (int b = 0; b < c.rig->bodies; ++b) {
    c.body_tally[b].last_quat = c.body[b].quat;
  }
}

/// Unless the character is unpowered, its targets must already be those of the step's end.
template <Drive Mode, class R>
TUMBLE_INLINE void step(const Character<R>& c, const StepSettings& settings) {
  const Clock<R> clock(settings.step_rate);
  if constexpr (Mode == Drive::kKeyframed) {
    follow_targets(c, clock);
  } else {
    constexpr bool kPowered = Mode == Drive::kPowered;
    begin_dynamics(c, clock);
    if constexpr (kPowered) {
      apply_controller(c, clock);
      start_motors(c, clock);
    }
    find_limits(c, clock, settings.joint_limits);
    find_floor_contacts(c, clock);
    c.scratch->self_contacts.value = 0;
    if (settings.self_collision) {
      find_self_contacts(c, clock);
    }
    solve_constraints<kPowered>(c, clock, settings.passes);
    settle_forces<kPowered>(c, clock);
    integrate(c, clock);
    restore_momentum(c, place_bodies(c));
  }
}

}  // namespace tumble::kernel
