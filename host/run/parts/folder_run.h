#pragma once

#include "host/run/run.h"

namespace tumble {

/// Makes those of the shard's parts that the folder lacks.
RunSummary run_into_folder(const Job& job, const RunOptions& options, const RunListener& listener);

}  // namespace tumble
