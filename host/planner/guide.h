// The planner's guide: the loads that inverse dynamics gives for each frame of the clip. The search
// starts from the guide, and pays a cost for departing from it.
#pragma once

#include "host/sim/batch.h"
#include "kernels/search/search.h"

namespace tumble {

/// The guide's first frame is at `start_time` of the motion.
struct GuidedMotion {
  const Trajectory& motion;
  const GroundLoads& loads;
  double start_time;
  bool holds_pose;
};

/// `entries` is [frame][body].
void fill_guide(const Job& job, const CharacterInstance& character, const GuidedMotion& guided,
                std::span<kernel::GuideEntry> entries);

/// A batch for a searcher. The guide reaches as far past each episode's end as a plan can look.
/// With `planner.recover`, each episode has reference keys of its own, for its Recovery to fill.
HostBatch make_guided_batch(const Job& job, std::span<Episode> episodes,
                            const kernel::SearchSettings& settings);

}  // namespace tumble
