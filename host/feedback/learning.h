// Learns a policy around a planned episode. docs/reference/planner.md describes the method.
#pragma once

#include "host/sim/backend.h"
#include "host/sim/policy.h"

namespace tumble {

/// The number of the first episode that is drawn only to learn from. No job has so many.
inline constexpr std::int64_t kFirstCrowdNumber = std::int64_t{1} << 40;

/// `planned` must have its actions, and the job no events.
std::shared_ptr<Policy> learn_policy(const Job& job, const Episode& planned,
                                     const Backend& backend);

}  // namespace tumble
