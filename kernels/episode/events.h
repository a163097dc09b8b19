// Events. The host turns them all into ramps of numbers in a character's record.
#pragma once

#include "kernels/data/batch.h"

namespace tumble::kernel {

/// Applies one lane's ramps for the coming step. `done` counts the lane's finished intervals.
template <class R>
TUMBLE_INLINE void follow_schedule(const Batch& batch, const EpisodeSpec& spec, std::int64_t step,
                                   int& done, R* tile, int lane) {
  if (spec.first_interval + done == spec.end_interval) {
    return;
  }
  const RampInterval& interval = batch.intervals[spec.first_interval + done];
  if (step < interval.first) {
    return;
  }
  const auto elapsed = static_cast<float>(step - interval.first);
  for (std::int64_t i = interval.first_ramp; i < interval.end_ramp; ++i) {
    const ParameterRamp& ramp = batch.ramps[i];
    set_lane(tile[ramp.slot], lane, madd(ramp.slope, elapsed, ramp.from));
  }
  done += step + 1 == interval.end ? 1 : 0;
}

}  // namespace tumble::kernel
