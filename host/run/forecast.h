// What a job would make, without making it.
#pragma once

#include "host/run/run.h"

namespace tumble {

struct Forecast {
  std::int64_t clips = 0, skipped = 0, episodes = 0;
  /// If no episode fails. Where a clip has many episodes, it is scaled up from its first ones.
  double frames = 0;
  /// On disk, scaled up from a few episodes that are simulated and encoded.
  double bytes = 0;
};

/// It reads every clip. Throws InputError as `run_job` would.
Forecast forecast_job(const Job& job, const RunListener& listener = {});

}  // namespace tumble
