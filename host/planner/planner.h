// Finds motor targets with which a character follows its clip unaided.
#pragma once

#include "host/sim/backend.h"

namespace tumble {

kernel::SearchSettings search_settings(const Job& job);

/// Plans episodes that share a topology, and returns them with their actions. A lost episode is cut
/// to its good frames, and with `planner.resume` is followed by further segments.
/// An episode that has a policy is searched only where the policy fails. An episode that already
/// has actions is not searched.
std::vector<Episode> plan_episodes(const Job& job, std::vector<Episode> episodes,
                                   const Backend& backend);

}  // namespace tumble
