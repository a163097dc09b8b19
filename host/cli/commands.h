// Each command returns its exit status, or throws.
#pragma once

#include <string>

#include "host/run/run.h"

namespace tumble::cli {

enum ExitStatus { kDone = 0, kFailed = 1, kBadInput = 2, kDoneWithFaults = 3 };

ExitStatus run(const JobRequest& request, const RunOptions& options, bool quiet);
/// Prints the resolved job, and under it as comments what it would make.
ExitStatus dry_run(const JobRequest& request);

struct BenchOptions {
  std::string clip;     // empty for the built-in walk
  std::string folder;   // to write in; empty for the temporary one
  double seconds = 10;  // the most for one run
};

ExitStatus bench(const BenchOptions& bench, RunOptions options, bool as_json);
ExitStatus inspect(const JobRequest& request, bool as_json);
ExitStatus rig(const JobRequest& request, const std::string& output, bool overwrite);

}  // namespace tumble::cli
