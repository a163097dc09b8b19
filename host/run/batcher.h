#pragma once

#include "host/run/lead_queue.h"
#include "host/run/replay.h"
#include "host/sim/backend.h"

namespace tumble {

/// Deals the clips' episodes into batches, in order.
class Batcher {
 public:
  /// A batch has at most `asked_size` episodes, or normally `default_size` if that is 0. With a
  /// `replay`, episodes take their actions from it.
  Batcher(const Job& job, ClipReader& reader, const Backend& backend, std::size_t asked_size,
          std::size_t default_size, const Replay* replay, int threads)
      : job_(job),
        replay_(replay),
        clips_(job, reader, job.uses_feedback() && !replay ? &backend : nullptr,
               std::size_t{2} * threads),
        backend_(backend),
        maker_(job),
        outputs_(job.produced_outputs()),
        asked_size_(asked_size),
        default_size_(default_size) {}

  /// Returns no episodes when all have been dealt.
  std::vector<Episode> next_batch();

 private:
  /// Moves `source_` to the clip of the next episode, and returns whether there is one.
  bool find_source();

  const Job& job_;
  const Replay* replay_;
  LeadQueue clips_;
  const Backend& backend_;
  EpisodeMaker maker_;
  OutputSet outputs_;
  std::size_t asked_size_, default_size_;
  std::shared_ptr<const Source> source_;
  Lead lead_;
  std::span<const EpisodeRange> ranges_;  // the ranges that `source_` has left
  std::int64_t dealt_ = 0;                // episodes dealt from the first of those ranges
};

}  // namespace tumble
