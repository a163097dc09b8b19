// All that `repair` does: it simulates each clip with its motors alone, and writes it back in the
// form that it came in.
#pragma once

#include "host/run/request.h"

namespace tumble {

struct RepairOutcome {
  enum Status { kByMotors, kAssisted, kFailed };

  std::string clip;
  std::string file = "";  // the repaired clip; empty if it failed
  Status status = kFailed;
};

/// Returns an outcome for each clip, in the order of their paths. The request's output is a folder.
/// `format` is "smpl", "joints", or empty for each clip's own. Throws InputError.
std::vector<RepairOutcome> repair_job(const RunRequest& asked, const std::string& format,
                                      const RunListener& listener);

}  // namespace tumble
