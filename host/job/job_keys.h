// The table of job keys, apart from those of named tables, which are in rule_keys.h.
#pragma once

#include "host/job/job.h"
#include "host/job/keys.h"

namespace tumble {

/// The keys of each TOML table are adjacent, and come after the top-level keys.
const Keys<Job>& settings();

}  // namespace tumble
