// The step, once, for every kind of Real.
#pragma once

#include "kernels/physics/actions.h"
#include "kernels/physics/controller.h"
#include "kernels/physics/keyframe.h"
#include "kernels/physics/kinematics.h"
#include "kernels/physics/loads.h"
#include "kernels/physics/reference.h"
#include "kernels/physics/sensors.h"
#include "kernels/physics/solver.h"

namespace tumble::kernel {

/// Readies a tile that holds its record, and zeros in the rest of what is kept.
template <class R>
TUMBLE_INLINE void begin_motion(const Character<R>& c) {
  c.tally->momentum = place_bodies(c);
  c.tally->pivot = c.body[0].pos;
  for (int b = 0; b < c.rig->bodies; ++b) {
    const Quat<R> none{R(1), Vec3<R>::zero()};
    c.last_quats[b] = {c.body[b].quat, c.body[b].quat, c.body[b].quat, none, none};
    c.pin_memory[b].start = c.body[b].pos;
  }
  begin_sensors(c);
}

/// All that acts on the bodies whatever the solver finds.
template <class R>
TUMBLE_INLINE void apply_free_loads(const Character<R>& c, const Features& features,
                                    const Clock<R>& clock) {
  begin_dynamics(c, clock);
  if (features.controller) {
    apply_controller(c, clock);
  }
  if (features.body_forces) {
    apply_body_forces(c);
  }
  if (features.pushes) {
    apply_pushes(c);
  }
  if (features.given_forces) {
    apply_given_forces(c);
  }
  if (features.pins) {
    prescribe_joints(c, clock);
  }
}

template <bool Powered, class R>
TUMBLE_INLINE void find_constraints(const Character<R>& c, const StepSettings& settings,
                                    const Clock<R>& clock) {
  if constexpr (Powered) {
    start_motors(c, settings.features.actions ? c.motor_aim : c.joint_target, clock);
  }
  find_limits(c, clock, settings.joint_limits);
  if (settings.features.restitution) {
    find_floor_contacts<true>(c, clock);
  } else {
    find_floor_contacts<false>(c, clock);
  }
  c.scratch->self_contacts.value = 0;
  if (settings.self_collision) {
    find_self_contacts(c, clock);
  }
  if (settings.features.pins) {
    start_pins(c, clock);
  }
}

/// Any targets must already be those of the step's end.
template <Drive Mode, class R>
TUMBLE_INLINE void step(const Character<R>& c, const StepSettings& settings) {
  const Clock<R> clock(settings.step_rate);
  if constexpr (Mode == Drive::kKeyframed) {
    follow_targets(c, clock);
  } else {
    constexpr bool kPowered = Mode == Drive::kPowered;
    apply_free_loads(c, settings.features, clock);
    find_constraints<kPowered>(c, settings, clock);
    solve_constraints<kPowered>(c, clock, settings.passes, settings.features.pins);
    if (settings.features.loads) {
      tally_inner_loads<kPowered>(c);
    }
    if (settings.features.pins) {
      settle_pins(c, clock);
    }
    settle_forces<kPowered>(c, clock);
    integrate(c, clock);
    restore_momentum(c, place_bodies(c));
  }
}

}  // namespace tumble::kernel
