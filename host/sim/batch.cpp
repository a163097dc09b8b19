#include "host/sim/batch.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "host/sim/reference.h"

namespace tumble {

kernel::Batch HostBatch::view() const {
  return {.rig = topology.get(),
          .settings = settings,
          .episodes = static_cast<int>(plans.size()),
          .records = records.data(),
          .plans = plans.data(),
          .references = references.data()};
}

HostBatch make_batch(const Job& job, std::span<const Episode> episodes) {
  const std::size_t count = episodes.size();
  HostBatch batch;
  batch.topology = make_topology(episodes[0].source->fit.ragdoll);
  batch.settings = job.step_settings();
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int e) { return episodes[e].frames; });
  batch.lane.resize(count);
  for (std::size_t lane = 0; lane < count; ++lane) {
    batch.lane[order[lane]] = static_cast<int>(lane);
  }

  const auto has_own_reference = [&](std::size_t e) {
    return e == 0 || !same_reference(episodes[e - 1], episodes[e]);
  };
  batch.plans.resize(count);
  std::size_t reference = 0;
  std::size_t references = 0;
  for (std::size_t e = 0; e < count; ++e) {
    if (has_own_reference(e)) {
      reference = std::exchange(references, references + reference_size(job, episodes[e]));
    }
    batch.plans[batch.lane[e]] = {static_cast<std::int64_t>(reference), batch.rows,
                                  episodes[e].frames};
    batch.rows += episodes[e].frames;
  }

  const std::size_t record = kernel::tile_size(*batch.topology).record;
  batch.records.resize(count * record);
  batch.references.resize(references);
  const auto fill = [&](std::size_t e) {
    const Episode& episode = episodes[e];
    const int lane = batch.lane[e];
    fill_record(*batch.topology, episode.ragdoll(),
                {job.physics.gravity, episode.drawn.friction, job.controller},
                start_state(job, episode), std::span(batch.records).subspan(lane * record, record));
    if (has_own_reference(e)) {
      fill_reference(job, episode,
                     std::span(batch.references)
                         .subspan(batch.plans[lane].reference, reference_size(job, episode)));
    }
  };
  // Isolated, so that a thread that waits here does not take up a whole other batch.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, count, fill); });
  return batch;
}

}  // namespace tumble
