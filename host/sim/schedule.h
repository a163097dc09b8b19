// An episode's events, as linear ramps of the numbers in its record.
#pragma once

#include "host/episode/instance.h"

namespace tumble {

struct Schedule {
  std::vector<kernel::RampInterval> intervals;
  std::vector<kernel::ParameterRamp> ramps;

  /// Appends another schedule, and returns the index of its first interval.
  std::int64_t append(const Schedule& other);
};

/// `drives` is the starting value of the record's drive section, which begins at `first_slot`.
Schedule make_schedule(const EpisodeInstance& instance, std::span<const float> drives,
                       int first_slot);

}  // namespace tumble
