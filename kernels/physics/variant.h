// A branch on a rare feature inside the solver's loops slows the jobs that do not use it.
// So those loops are compiled again without such features. All variants give the same bits.
#pragma once

#include "kernels/data/step_settings.h"
#include "kernels/data/topology.h"

namespace tumble::kernel {

/// kUnpowered and kPowered have a hard floor. kSoft is powered, on a soft and level floor.
enum class Variant { kUnpowered, kPowered, kSoft, kGeneral };

template <Variant V>
TUMBLE_INLINE bool has_motors(const StepSettings& settings) {
  return V == Variant::kGeneral ? settings.drive == Drive::kPowered : V != Variant::kUnpowered;
}

template <Variant V>
TUMBLE_INLINE bool has_pins(const StepSettings& settings) {
  return V == Variant::kGeneral && settings.features.pins;
}

template <Variant V>
TUMBLE_INLINE bool has_surfaces(const StepSettings& settings) {
  return V == Variant::kGeneral ? settings.features.surfaces : V == Variant::kSoft;
}

template <Variant V>
TUMBLE_INLINE bool has_scene(const RigSize& count) {
  return V == Variant::kGeneral && count.obstacles > 0;
}

template <Variant V>
TUMBLE_INLINE bool has_restitution(const StepSettings& settings) {
  return V == Variant::kGeneral && settings.features.restitution;
}

/// The simplest variant that has all the features in use.
TUMBLE_INLINE Variant variant_for(const StepSettings& settings, const RigSize& count) {
  const Features& uses = settings.features;
  const bool is_powered = settings.drive == Drive::kPowered;
  if (uses.pins || uses.restitution || uses.slope || count.obstacles > 0 ||
      (uses.surfaces && !is_powered)) {
    return Variant::kGeneral;
  }
  return uses.surfaces ? Variant::kSoft : is_powered ? Variant::kPowered : Variant::kUnpowered;
}

/// Whether anything but gravity and contacts can act from outside.
TUMBLE_INLINE bool has_outside_loads(const Features& features) {
  return features.controller || features.body_forces || features.pushes || features.given_forces ||
         features.pins;
}

}  // namespace tumble::kernel
