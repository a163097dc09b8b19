#include "host/run/planner.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "host/core/error.h"
#include "host/sim/pieces.h"
#include "host/sim/reference.h"

namespace tumble {
namespace {

/// The most that a batch's clips and references may take on the host, whatever its back end holds.
constexpr std::size_t kMostInputBytes = std::size_t{256} << 20;

std::size_t motion_bytes(const Source& source) {
  return source.fit.motion.keys() * source.fit.ragdoll.bodies.size() * sizeof(Rotation);
}

}  // namespace

BatchPlanner::BatchPlanner(const Job& job, std::vector<std::string> clips, const Backend& backend,
                           std::size_t most_episodes, std::size_t read_ahead)
    : job_(job),
      backend_(backend),
      maker_(job),
      clips_(std::move(clips)),
      most_episodes_(most_episodes),
      read_ahead_(read_ahead) {}

void BatchPlanner::read_more() {
  const std::size_t count = std::min(read_ahead_, clips_.size() - next_clip_);
  std::vector<std::shared_ptr<const Source>> sources(count);
  std::vector<ClipNews> news(count);
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(std::size_t{0}, count, [&](std::size_t i) {
      news[i].path = clips_[next_clip_ + i];
      try {
        sources[i] = load_source(news[i].path, job_);
        news[i].warnings = sources[i]->fit.warnings;
      } catch (const InputError& error) {
        news[i].fault = error.what();
      }
    });
  });
  next_clip_ += count;
  std::erase(sources, nullptr);
  std::ranges::move(sources, std::back_inserter(ready_));
  std::ranges::move(news, std::back_inserter(news_));
}

bool BatchPlanner::find_source() {
  if (next_number_ == job_.episodes) {
    ready_.pop_front();
    next_number_ = 0;
  }
  while (ready_.empty() && next_clip_ < clips_.size()) {
    read_more();
  }
  return !ready_.empty();
}

std::vector<Episode> BatchPlanner::next_batch() {
  std::vector<Episode> batch;
  if (!find_source()) {
    return batch;
  }
  const BatchLimits limits = backend_.limits(ready_.front()->fit.ragdoll);
  std::size_t bytes = 0;
  std::size_t input_bytes = 0;
  while (batch.size() < std::min(limits.episodes, most_episodes_) && find_source()) {
    Episode episode = maker_.make(ready_.front(), next_number_);
    const bool is_first = batch.empty();
    const bool new_clip = is_first || batch.back().source != episode.source;
    const std::size_t reference = is_first || !same_reference(batch.back(), episode)
                                      ? reference_size(job_, episode) * sizeof(float)
                                      : 0;
    bytes += frame_bytes(job_, episode) + reference;
    input_bytes += reference + (new_clip ? motion_bytes(*episode.source) : 0);
    const bool lanes_full = batch.size() % limits.lanes == 0;
    if (!is_first &&
        (bytes > (lanes_full ? limits.bytes : limits.most_bytes) ||
         ((new_clip || reference > 0) && input_bytes > kMostInputBytes) ||
         (new_clip && !same_topology(batch[0].source->fit.ragdoll, episode.source->fit.ragdoll)))) {
      break;
    }
    batch.push_back(std::move(episode));
    ++next_number_;
  }
  return batch;
}

}  // namespace tumble
