#pragma once

#include <memory>
#include <span>
#include <vector>

#include "host/sim/schedule.h"

namespace tumble {

/// The inputs of a launcher, for episodes that share a topology.
struct HostBatch {
  std::unique_ptr<kernel::Topology> topology;
  kernel::StepSettings settings;
  /// The longest episodes take the first lanes, so that a tile's episodes end together. Their rows
  /// in the outputs keep the order given. This is the lane of each episode, in that order.
  std::vector<int> lane;
  std::vector<kernel::EpisodePlan> plans;  // by lane
  std::vector<float> records;              // by lane
  std::vector<float> references;
  Schedule schedule;
  std::vector<float> actions;
  std::int64_t rows = 0;

  /// With no outputs or results yet.
  kernel::Batch view() const;
};

/// Fills a record that is zero, and the plan's `noise_key` and `fall_frame`.
Schedule fill_episode(const Job& job, const Episode& episode, const kernel::Topology& rig,
                      std::span<float> numbers, kernel::EpisodePlan& plan);

/// Each reference reaches `frames_ahead` past its episode's end.
HostBatch make_batch(const Job& job, std::span<const Episode> episodes, int frames_ahead = 0);

}  // namespace tumble
