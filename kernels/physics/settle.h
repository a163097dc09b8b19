// Bookkeeping after the solve. The loads that its last iteration really applied are added to the
// frame's sums, and one more iteration's loads are kept as the next step's warm start:
//
//   recorded:  f = λ + residual     kept:  λ′ = project(y + 1.3·residual)
#pragma once

#include "kernels/physics/limp_friction.h"
#include "kernels/physics/solver.h"

namespace tumble::kernel {

template <Variant V, class R>
TUMBLE_INLINE void settle_contacts(const Character<R>& c, int b, const StepSettings& settings,
                                   OutsideLoad<R>& outside, const Clock<R>& clock) {
  Wrench<R> ground = Wrench<R>::zero();
  if (settings.features.limp_friction) {
    ground.torque = rolling_torque(c, b, clock);
  }
  each_contact<V>(c, b, settings, [&](const ContactRow<R>& row, const auto& surface) {
    const Vec3<R> applied = project_onto_cone(row.trial, surface) + row.residual;
    ground.add_force(row.arm, surface.to_world(applied));
    if (has_scene<V>(c.count)) {
      Pressure<R>& sums = c.pressure[b];
      const Vec3<R> place = c.body[b].pos - c.tally->pivot + row.arm;
      sums = {madd(place, applied.z, sums.moment), sums.load + applied.z};
    }
    c.point_load[row.point.value] =
        project_onto_cone(madd(row.residual, R(kOverRelaxation), row.trial), surface);
  });
  record_outside(c, b, ground, c.body_tally[b].ground, outside);
}

template <Variant V, class R>
TUMBLE_INLINE void settle_joint(const Character<R>& c, int b, const StepSettings& settings) {
  const auto next_load = [](bool is_listed, const LimitRow<R>& row) -> R {
    return is_listed ? R(max(madd(row.residual, R(kOverRelaxation), row.trial), R(0))) : R(0);
  };
  JointMemory<R>& memory = c.joint_memory[b];
  memory.swing_load = next_load(c.solve[b].joint.value.swing, c.joint[b].swing);
  memory.twist_load = next_load(c.solve[b].joint.value.twist, c.joint[b].twist);
  Vec3<R> motor = Vec3<R>::zero();
  if (has_motors<V>(settings)) {
    memory.acceleration = joint_acceleration(c, b);
    motor = applied_torque(c.joint[b].motor, memory.acceleration);
    c.body_tally[b].motor += motor;
  }
  if (settings.features.loads) {
    // The passive torque is all that the joint gives but the motor's: its limits, its damping, and
    // what holds a hinge or a fixed joint in line.
    Vec3<R> passive = joint_torque(c, b) - motor;
    if (has_pins<V>(settings)) {
      passive = select(is_prescribed(c, b), Vec3<R>::zero(), passive);
    }
    c.extra_tally[b].passive += passive;
  }
}

/// A pin's load and the torques of prescribed joints are assistance.
template <class R>
TUMBLE_INLINE void settle_pin(const Character<R>& c, int b, OutsideLoad<R>& outside,
                              const Clock<R>& clock) {
  const auto prescribed_torque = [&](int joint) {
    return select(is_prescribed(c, joint), joint_torque(c, joint), Vec3<R>::zero());
  };
  Wrench<R>& assist = c.body_tally[b].assist;
  c.pin_memory[b].load += c.pin[b].residual;
  record_outside(c, b, c.pin_memory[b].load, assist, outside);
  each_child(c, b, [&](int child) { assist.torque -= prescribed_torque(child); });
  if (c.parent(b) >= 0) {
    assist.torque += prescribed_torque(b);
    c.body[b].rate = madd(c.pin[b].hinge_change, clock.h, c.body[b].rate);
  }
}

/// Returns the total external load on the character, apart from gravity.
template <Variant V, class R>
TUMBLE_STAGE OutsideLoad<R> settle_loads(const Character<R>& c, const StepSettings& settings,
                                         const Clock<R>& clock) {
  remember_self_contacts(c);
  const bool has_others = has_outside_loads(settings.features);
  return sum<R, OutsideLoad<R>>(c.count.bodies, [&](int b) {
    OutsideLoad<R> outside = has_others ? c.outside[b] : OutsideLoad<R>{Vec3<R>::zero(), R(0)};
    const BodyRows rows = c.solve[b].rows.value;
    if (rows.contacts > 0) {
      settle_contacts<V>(c, b, settings, outside, clock);
    }
    if (c.parent(b) >= 0) {
      settle_joint<V>(c, b, settings);
    }
    if (settings.features.loads && rows.first_self >= 0) {
      Wrench<R> self = Wrench<R>::zero();
      add_self_loads(c, b, self);
      c.extra_tally[b].self.add(c.body[b].pos - c.tally->pivot, self);
    }
    if (has_pins<V>(settings)) {
      settle_pin(c, b, outside, clock);
    }
    return outside;
  });
}

}  // namespace tumble::kernel
