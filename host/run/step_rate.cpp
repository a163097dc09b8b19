#include "host/run/step_rate.h"

#include <algorithm>
#include <atomic>

#include "host/core/stopwatch.h"
#include "host/core/threads.h"

namespace tumble {

double measure_step_rate(const Job& job, const Backend& backend,
                         const std::shared_ptr<const Source>& source, std::size_t characters,
                         int frames) {
  const EpisodeMaker maker(job);
  const std::size_t each = backend.limits(*source).episodes;
  std::vector<std::vector<Episode>> batches((characters + each - 1) / each);
  for (std::size_t i = 0; i < characters; ++i) {
    Episode& episode = batches[i / each].emplace_back(maker.make(source, std::int64_t(i)));
    episode.frames = std::min(episode.frames, frames);
  }
  std::atomic<std::int64_t> steps = 0;
  const Stopwatch watch;
  parallel_for(batches.size(), [&](std::size_t b) {
    for (const Episode& episode : batches[b]) {
      steps += std::int64_t{episode.frames} * job.steps_per_frame();
    }
    backend.start(std::move(batches[b]))->collect(0);
  });
  return static_cast<double>(steps) / watch.seconds();
}

}  // namespace tumble
