#pragma once

#include "host/sim/backend.h"

namespace tumble {

/// Runs the first `frames` of the episodes on both back ends, and throws std::runtime_error unless
/// they give the same bits.
void cross_check(const Backend& tried, const Backend& trusted, std::span<const Episode> episodes,
                 int frames);

}  // namespace tumble
