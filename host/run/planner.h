#pragma once

#include <deque>
#include <optional>
#include <utility>

#include "host/sim/backend.h"

namespace tumble {

/// What became of a clip when it was read.
struct ClipNews {
  std::string path;
  std::vector<std::string> warnings;
  std::optional<std::string> fault;  // why it is skipped
};

/// Reads the clips a few at a time, and deals their episodes into batches, in order.
class BatchPlanner {
 public:
  /// A batch has at most `most_episodes`. `read_ahead` clips are read at once, in parallel.
  BatchPlanner(const Job& job, std::vector<std::string> clips, const Backend& backend,
               std::size_t most_episodes, std::size_t read_ahead);

  /// Empty at the end.
  std::vector<Episode> next_batch();

  /// Of the clips read since the last call.
  std::vector<ClipNews> take_news() { return std::exchange(news_, {}); }

 private:
  /// Whether `ready_` has a clip.
  bool find_source();
  void read_more();

  const Job& job_;
  const Backend& backend_;
  EpisodeMaker maker_;
  std::vector<std::string> clips_;
  std::size_t most_episodes_, read_ahead_;
  std::size_t next_clip_ = 0;
  std::deque<std::shared_ptr<const Source>> ready_;
  std::int64_t next_number_ = 0;  // of the first ready clip
  std::vector<ClipNews> news_;
};

}  // namespace tumble
