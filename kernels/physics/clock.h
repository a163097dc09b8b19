#pragma once

#include "kernels/math/real.h"

namespace tumble::kernel {

/// The step h and its inverse.
template <class R>
struct Clock {
  R h, rate;

  TUMBLE_INLINE explicit Clock(float step_rate) : h(R(1) / R(step_rate)), rate(step_rate) {}
};

}  // namespace tumble::kernel
