#include "host/run/engine.h"

#include <tbb/task_arena.h>

#include "host/core/version.h"
#include "host/devices/backends.h"
#include "host/run/cost.h"
#include "host/run/step_rate.h"
#include "host/sim/pieces.h"

namespace tumble {
namespace {

/// With less free memory than this, a GPU could step only a few warps at once.
constexpr std::size_t kMinGpuBytes = std::size_t{16} << 20;

/// A GPU takes about this long to start, so it is chosen only if it can save more time than that.
constexpr double kGpuStartSeconds = 1.5;
/// The most bytes of frames that a file takes in a second, whatever makes them.
constexpr double kWrittenBytesPerSecond = 1.5e9;
/// A GPU's searches go in lockstep, and wait for each other. This is that cost on an H100.
constexpr double kLockstepCost = 2.5;
constexpr int kRacedFrames = 16;
constexpr std::size_t kMaxRacedCharacters = 16384;

/// Whether the GPU steps the job faster than the CPU's threads do, on its first readable clip.
bool gpu_wins_race(const Job& job, const RunOptions& options, const std::vector<ClipWork>& work) {
  Job plain = job;
  plain.planner.enabled = false;
  const std::shared_ptr<const Source> source = ClipReader(plain, {work}, 1).next().source;
  if (!source) {
    return false;
  }
  const std::unique_ptr<Backend> cpu = make_cpu_backend(plain);
  const std::size_t threads = tbb::this_task_arena::max_concurrency();
  const double cpu_rate =
      measure_step_rate(plain, *cpu, source, threads * cpu->limits(*source).episodes, kRacedFrames);
  const Episode episode = EpisodeMaker(job).make(source, 0);
  const double seconds = episode.frames / job.fps;
  // A carried job's lead is the CPU's work on either device.
  const bool searches = job.planner.enabled && !job.carries_episodes();
  const double steps = searches ? cost_in_steps(job, {0, seconds, 1, source->frame_dims().bodies})
                                : seconds * job.step_rate();
  const std::size_t bytes =
      options.output.empty() ? 0 : frame_bytes(job.produced_outputs(), episode);
  const double most_saved = steps / cpu_rate - static_cast<double>(bytes) / kWrittenBytesPerSecond;
  const std::size_t episodes = count_episodes(work);
  if (static_cast<double>(episodes) * most_saved < kGpuStartSeconds) {
    return false;
  }

  GpuOptions unchecked = options.gpu;
  unchecked.checks = false;
  const std::unique_ptr<Backend> gpu = make_cuda_backend(plain, unchecked);
  const std::size_t characters =
      std::min(episodes * (searches ? kernel::kBlock : 1), kMaxRacedCharacters);
  // The first launch of a size also loads the kernels, and chooses between their mappings.
  const auto second_rate = [&](std::size_t count, int frames) {
    measure_step_rate(plain, *gpu, source, count, 1);
    return measure_step_rate(plain, *gpu, source, count, frames) / (searches ? kLockstepCost : 1);
  };
  // A batch takes at least as long as one character alone does.
  return second_rate(1, 2) * static_cast<double>(characters) > cpu_rate &&
         second_rate(characters, kRacedFrames) > cpu_rate;
}

bool takes_gpu(const Job& job, const RunOptions& options, const RunListener& listener,
               const std::vector<ClipWork>& work) {
  if (options.device != DeviceChoice::kAuto) {
    return options.device == DeviceChoice::kCuda;
  }
  const bool is_named = options.gpu.index.has_value();
  const bool may_gain =
      options.instruction_set.empty() && count_episodes(work) >= min_episodes_for_gpu(job);
  if (!may_gain && !is_named) {
    return false;
  }
  Gpu gpu = find_gpu(options.gpu);
  if (gpu.is_usable() && gpu.bytes < kMinGpuBytes) {
    gpu.problem = fmt::format("the {} has only {} MiB free", gpu.name, gpu.bytes >> 20);
  }
  if (may_gain && !gpu.is_usable() && (gpu.is_present || is_named)) {
    listener.warning(
        fmt::format("using the CPU, since the GPU cannot be used: {}; --device cpu silences this",
                    gpu.problem));
  }
  return may_gain && gpu.is_usable() && gpu_wins_race(job, options, work);
}

}  // namespace

std::size_t min_episodes_for_gpu(const Job& job) {
  // The planner steps many rollouts of each episode at once.
  return job.planner.enabled && !job.carries_episodes() ? 64 : 1024;
}

std::unique_ptr<Replay> open_replay(const std::string& path, const Job& job,
                                    const RunListener& listener,
                                    const std::vector<ClipWork>& work) {
  if (path.empty()) {
    return nullptr;
  }
  auto replay = std::make_unique<Replay>(path, job);
  if (replay->physics_version() < kOldestReplayableVersion ||
      replay->physics_version() > kPhysicsVersion) {
    listener.warning(fmt::format(
        "{}: its actions are for physics version {}, and this program has {}; planning its job "
        "again, so the motion will differ a little from what is stored",
        path, replay->physics_version(), kPhysicsVersion));
    return nullptr;
  }
  for (const ClipWork& clip : work) {
    listener.progress({});
    replay->require_episodes(clip);
  }
  return replay;
}

Engine prepare_engine(const Job& job, const RunOptions& options, const RunListener& listener,
                      const std::vector<ClipWork>& work) {
  Engine engine{takes_gpu(job, options, listener, work)
                    ? make_cuda_backend(job, options.gpu)
                    : make_cpu_backend(job, options.instruction_set),
                open_replay(options.replay, job, listener, work)};
  if (!options.output.empty()) {
    const std::filesystem::path output = std::filesystem::absolute(options.output);
    engine.backend->spool_folder = options.is_folder() ? output : output.parent_path();
  }
  return engine;
}

}  // namespace tumble
