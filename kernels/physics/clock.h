#pragma once

#include "kernels/math/real.h"

namespace tumble::kernel {

/// The time step h, in seconds, and the step rate 1/h. A character in a low gear steps at a `share`
/// of the job's rate.
template <class R>
struct Clock {
  R share, rate, h;

  TUMBLE_INLINE explicit Clock(float step_rate, const R& share_of_rate = R(1))
      : share(share_of_rate), rate(share * step_rate), h(R(1) / rate) {}
};

}  // namespace tumble::kernel
