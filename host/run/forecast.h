// What a job would make, without making it.
#pragma once

#include "host/run/run.h"

namespace tumble {

struct Forecast {
  std::int64_t clips = 0, skipped = 0, episodes = 0;
  /// Assumes that no episode fails. A clip with many episodes is extrapolated from its first.
  double frames = 0;
  /// On disk, scaled up from a few episodes that are simulated and encoded.
  double bytes = 0;
  /// On this machine's CPU, from the speed of those episodes. Assumes that few episodes stray.
  double seconds = 0;
  int threads = 0;
};

/// Reads every clip. Throws InputError where `run_job` would.
Forecast forecast_job(const Job& job, const RunListener& listener = {});

}  // namespace tumble
