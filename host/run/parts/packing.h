// Deals episodes into parts. It depends on nothing but its arguments, so every process agrees.
#pragma once

#include "host/dataset/manifest.h"
#include "host/job/job.h"

namespace tumble {

inline constexpr std::size_t kMaxParts = 100'000;

/// Appends parts of about equal cost, keeping the tasks in order. A part with several episodes is
/// estimated to hold at most `max_bytes` before compression. Throws InputError past kMaxParts.
void add_parts(Manifest& manifest, const Job& job, const std::vector<Task>& tasks,
               double max_bytes);

}  // namespace tumble
