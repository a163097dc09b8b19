// The stages of a search, for the lanes of one tile. Both launchers call these and nothing else.
#pragma once

#include "kernels/search/plans.h"
#include "kernels/search/rollout.h"

namespace tumble::kernel {

TUMBLE_INLINE constexpr bool steps_a_character(SearchStage stage) {
  return stage != SearchStage::kCompare && stage != SearchStage::kChoose;
}

/// `first` counts within the stage's width.
template <class R>
TUMBLE_INLINE void run_stepping_stage(SearchStage stage, const Search& search, int task, int first,
                                      R* tile) {
  const Workspace work(search, task);
  const Rollout<R> rollout(
      work, stage == SearchStage::kMix ? search.settings.samples + first : first, tile);
  if (stage == SearchStage::kBegin) {
    rollout.begin();
    return;
  }
  if (stage == SearchStage::kMix) {
    mix_plans(work, first, tile);
  } else {
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      draw_plan(work, first + lane, stage == SearchStage::kSample && first + lane > 0);
    }
  }
  rollout.run(stage != SearchStage::kAdvance);
  if (stage == SearchStage::kAdvance) {
    shift_plan(work);
    search.reports[task] = report_on(work, 0);
  }
}

template <class R>
TUMBLE_INLINE void run_other_stage(SearchStage stage, const Search& search, int task, int first) {
  const Workspace work(search, task);
  if (stage == SearchStage::kCompare) {
    multiply_errors<R>(work, first);
  } else {
    search.reports[task] = keep_best_plan(work);
  }
}

template <class R>
TUMBLE_INLINE void run_stage(SearchStage stage, const Search& search, int task, int first,
                             R* tile) {
  if (steps_a_character(stage)) {
    run_stepping_stage(stage, search, task, first, tile);
  } else {
    run_other_stage<R>(stage, search, task, first);
  }
}

}  // namespace tumble::kernel
