#pragma once

#include "host/run/run.h"

namespace tumble::cli {

/// Steps the job's characters a frame at a time, as a controller does: half of the frames in a
/// Simulator and half in the imitation task. The hash covers both.
RunSummary run_controlled(const Job& job, const RunOptions& options);

}  // namespace tumble::cli
