// The layout of a row of `Batch::actions` or `Batch::forces`. Each body has two groups of four
// floats, and a vector fills the last three floats of its group.
//
//                    first group                 second group
//   a motor target   the quaternion (w x y z)    0, the angular velocity
//   a motor torque   zeros                       the torque's axes, the torque
//   a given force    0, the torque               0, the force
#pragma once

#include "kernels/math/real.h"

namespace tumble::kernel {

/// Counts of floats, within one body's entry.
struct ActionLayout {
  static constexpr int kSecondGroup = 4;
  static constexpr int kVector = kSecondGroup + 1;  // the second group's vector
  static constexpr int kWidth = 8;
};

/// The codes for a motor torque's axes.
inline constexpr float kInParentAxes = 1, kInWorldAxes = 2;

/// Where a body's groups start in a row.
TUMBLE_INLINE constexpr int first_group(int body) { return ActionLayout::kWidth * body; }
TUMBLE_INLINE constexpr int second_group(int body) {
  return first_group(body) + ActionLayout::kSecondGroup;
}

/// The floats in a row.
TUMBLE_INLINE constexpr int action_width(int bodies) { return ActionLayout::kWidth * bodies; }

}  // namespace tumble::kernel
