#include "host/cli/bench_control.h"

#include <cmath>
#include <numeric>

#include "host/core/hash.h"
#include "host/core/stopwatch.h"
#include "host/core/threads.h"
#include "host/run/clip_reader.h"
#include "host/simulator/imitation_task.h"

namespace tumble::cli {

RunSummary run_controlled(const Job& job, const RunOptions& options) {
  Simulator simulator(job, read_job_clips(job, {}),
                      {job.episodes, options.device == DeviceChoice::kCuda, options.gpu,
                       options.threads, options.instruction_set});
  const std::int64_t bodies = simulator.frame_dims().bodies;
  const int half = std::max(1, static_cast<int>(job.duration.value_or(1) * job.fps / 2));
  RunSummary summary;
  const auto timed = [&](const auto& step) {
    const Stopwatch watch;
    for (int frame = 0; frame < half; ++frame) {
      step();
    }
    summary.seconds += watch.seconds();
    summary.frames += job.episodes * half;
    summary.steps += job.episodes * half * job.steps_per_frame();
  };
  const auto add_to_hash = [&](const void* floats, std::int64_t width) {
    std::string bytes(sizeof(float) * job.episodes * width, '\0');
    simulator.copy_to_host(floats, std::ssize(bytes), bytes.data());
    summary.state_hash ^= hash64(bytes);
  };
  // Small numbers that differ from each character, body and axis to the next.
  std::vector<float> inputs(job.episodes * bodies * 3);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = static_cast<float>(static_cast<int>(i % 7) - 3) / 32;
  }
  std::vector<std::int64_t> all(job.episodes);
  std::iota(all.begin(), all.end(), 0);

  const Simulator::Snapshot start = simulator.save(std::span(all).first(1));
  simulator.set_forces(all, {inputs}, {});
  timed([&] { simulator.step(1); });
  simulator.restore(start, std::span(all).last(1));
  add_to_hash(simulator.output(kernel::kBodyPos).get(), 3 * bodies);

  ImitationTask task(simulator, {.settings = {false, 1, 0.3F, 0.5F, 0},
                                 .starts = std::min<std::int64_t>(job.episodes, 256),
                                 .max_frames = std::max(1, half / 2)});
  ImitationTask::Results last = task.reset(0);
  timed(
      [&] { last = task.step({std::span(inputs).first(job.episodes * (bodies - 1) * 3)}, true); });
  add_to_hash(last.arrays.observations, task.observation_width());

  summary.device = simulator.device();
  summary.threads = usable_threads(options.threads, [](const std::string&) {});
  summary.episodes = job.episodes;
  return summary;
}

}  // namespace tumble::cli
