// A batch of episodes that are being planned, on some device.
#pragma once

#include <span>
#include <vector>

#include "kernels/search/search.h"

namespace tumble::kernel {

class Searcher {
 public:
  virtual ~Searcher() = default;

  /// Runs the stages, in order, for each task. No two tasks may be of one episode.
  virtual std::vector<SearchReport> run(std::span<const SearchStage> stages,
                                        std::span<const SearchTask> tasks) = 0;

  /// The bodies' state at the checkpoint that a task starts from.
  virtual std::vector<BodyState<float>> bodies(const SearchTask& task) const = 0;

  /// Takes in parts of the batch's `references` and of its guide that the host has changed.
  virtual void reload(std::span<const float> references, std::span<const GuideEntry> guide) = 0;

  /// The actions for all the batch's rows.
  virtual std::vector<float> actions() const = 0;
};

}  // namespace tumble::kernel
