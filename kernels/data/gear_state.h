// The gears of adaptive stepping. kernels/episode/gears.h chooses among them.
#pragma once

#include "kernels/math/real.h"

namespace tumble::kernel {

/// How a frame is stepped. Every gear but the first is for a limp character.
enum Gear : int { kDriven, kFast, kBrisk, kSlow, kCreeping, kAsleep, kGearCount };

/// A gear's share of the job's steps, in eighths.
TUMBLE_INLINE constexpr int eighths(int gear) {
  return gear <= kFast ? 8 : gear == kAsleep ? 0 : 5 - 2 * (gear - kBrisk);
}

TUMBLE_INLINE constexpr int steps_in_gear(int gear, int steps_per_frame) {
  return (steps_per_frame * eighths(gear) + 7) / 8;
}

struct GearState {
  int gear = kDriven;     // for the coming frame
  float speed = 0;        // of the fastest body, after the last frame
  int still_frames = 0;   // frames slow enough for sleep; once asleep, frames of sleep
  float still_speed = 0;  // `speed` after the first still frame
};

}  // namespace tumble::kernel
