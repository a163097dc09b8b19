// The inner loads, which are summed only for a job that stores them.
#pragma once

#include "kernels/physics/motor.h"
#include "kernels/physics/pins.h"

namespace tumble::kernel {

/// A joint's passive torque is all that it gives but the motor's: its limits, its damping, and what
/// holds a hinge or a fixed joint in line.
template <bool Powered, class R>
TUMBLE_STAGE void tally_inner_loads(const Character<R>& c) {
  for (int b = 1; b < c.rig->bodies; ++b) {
    Vec3<R> torque = joint_torque(c, b);
    if constexpr (Powered) {
      torque -= applied_torque(c.motor[b], joint_acceleration(c, b));
    }
    c.extra_tally[b].passive += select(is_prescribed(c, b), Vec3<R>::zero(), torque);
  }
  for (int i = 0; i < c.scratch->self_contacts.value; ++i) {
    const SelfContact<R>& contact = c.self[i];
    const auto add = [&](int b, const Vec3<R>& lever, const R& load) {
      c.extra_tally[b].self.add(c.body[b].pos - c.tally->pivot,
                                {lever * load, contact.normal * load});
    };
    add(contact.key.value.first, contact.first_lever, contact.load);
    add(contact.key.value.second, contact.second_lever, -contact.load);
  }
}

}  // namespace tumble::kernel
