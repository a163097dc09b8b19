#include "host/run/engine.h"

#include "host/core/version.h"

namespace tumble {
namespace {

/// With less free memory than this, a GPU could step only a few warps at once.
constexpr std::size_t kMinGpuBytes = std::size_t{16} << 20;

bool takes_gpu(const Job& job, const RunOptions& options, const RunListener& listener,
               std::size_t episodes) {
  if (options.device != DeviceChoice::kAuto) {
    return options.device == DeviceChoice::kCuda;
  }
  const bool is_named = options.gpu.index.has_value();
  const bool would_gain = options.instruction_set.empty() && episodes >= min_episodes_for_gpu(job);
  if (!would_gain && !is_named) {
    return false;
  }
  Gpu gpu = find_gpu(options.gpu);
  if (gpu.is_usable() && gpu.bytes < kMinGpuBytes) {
    gpu.problem = fmt::format("the {} has only {} MiB free", gpu.name, gpu.bytes >> 20);
  }
  if (would_gain && !gpu.is_usable() && (gpu.is_present || is_named)) {
    listener.warning(
        fmt::format("using the CPU, since the GPU cannot be used: {}; --device cpu silences this",
                    gpu.problem));
  }
  return would_gain && gpu.is_usable();
}

}  // namespace

std::size_t min_episodes_for_gpu(const Job& job) {
  // The planner steps many rollouts of each episode at once.
  return job.planner.enabled ? 64 : 1024;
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
  Engine engine{takes_gpu(job, options, listener, count_episodes(work))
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
