// When a simulated body counts as in contact. The step stores this, and the host derives it for a
// dataset that lacks the field.
#pragma once

#include "kernels/math/real.h"

namespace tumble::kernel {

/// A body or character is in contact when the floor pushes it with this fraction of the weight.
inline constexpr float kContactForce = 0.005F;
/// The floor never pushes a keyframed body, so such a body is in contact within this height, in m.
inline constexpr float kContactHeight = 0.02F;

/// `load` is the upward force on the body, in the unit of its character's `weight` on Earth.
template <class R>
TUMBLE_INLINE Mask<R> is_in_contact(const R& load, const R& weight, const Mask<R>& is_keyframed,
                                    const R& height) {
  const Mask<R> is_borne = load > weight * kContactForce;
  return is_borne | (is_keyframed & (height < R(kContactHeight)));
}

}  // namespace tumble::kernel
