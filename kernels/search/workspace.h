// A view of one task's memory.
#pragma once

#include "kernels/search/search.h"

namespace tumble::kernel {

/// Rows of numbers, with a column for each plan.
struct Columns {
  float* numbers;
  int rows;

  /// The block's later columns follow it, and the next row is `kBlock` further on.
  TUMBLE_INLINE float* at(int row, int column) const {
    return numbers + (std::int64_t{column / kBlock} * rows + row) * kBlock + column % kBlock;
  }
};

struct Workspace {
  enum Score { kCost, kPoseError, kError, kDistance };

  const Search& search;
  const SearchTask& task;
  SearchSizes sizes;
  Columns plans{}, errors{}, products{}, scores{};

  TUMBLE_INLINE Workspace(const Search& whole, int index)
      : search(whole), task(whole.tasks[index]), sizes(whole.count, whole.settings) {
    const auto after = [&](const Columns& last, int rows) {
      return Columns{last.numbers + std::int64_t{last.rows} * sizes.columns, rows};
    };
    plans = {search.workspaces + task.episode * sizes.workspace(), sizes.plan};
    errors = after(plans, sizes.errors);
    products = after(errors, sizes.columns);
    scores = after(products, SearchSizes::kScores);
  }

  /// `slot` counts on from the task's own.
  TUMBLE_INLINE float* checkpoint(int slot = 0) const {
    const int slots = search.settings.slots;
    return search.checkpoints +
           (std::int64_t{task.episode} * slots + (task.slot + slot) % slots) * sizes.checkpoint;
  }
  TUMBLE_INLINE float* plan(int slot = 0) const {
    return checkpoint(slot) + (sizes.checkpoint - sizes.plan);
  }
  TUMBLE_INLINE float planned(int row) const { return task.joins ? 0 : plan()[row]; }
  /// Numbers the samples so that the plan itself is sample 0, and each block keeps its order.
  TUMBLE_INLINE int sample_column(int sample) const {
    const int column = sample + task.plan_column;
    return column < task.samples ? column : column - task.samples;
  }
  TUMBLE_INLINE float smoothness() const { return search.settings.smoothness * task.strictness; }
  TUMBLE_INLINE int knot_size() const { return 3 * search.count.bodies; }
  TUMBLE_INLINE const EpisodeSpec& episode() const { return search.batch.specs[task.episode]; }

  /// Knot 0 is the one that has been reached, and knot −1 the one before it.
  TUMBLE_INLINE int plan_row(int knot, int body) const {
    return (knot + 1) * knot_size() + 3 * body;
  }

  template <class R>
  TUMBLE_INLINE Vec3<R> offset(int knot, int body, int column) const {
    const float* first = plans.at(plan_row(knot, body), column);
    return {load_lanes<R>(first), load_lanes<R>(first + kBlock), load_lanes<R>(first + 2 * kBlock)};
  }
};

}  // namespace tumble::kernel
