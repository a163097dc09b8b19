#include <thrust/copy.h>

#include "kernels/cuda/buffers.h"
#include "kernels/cuda/runtime.h"
#include "kernels/search/stages.h"

namespace tumble::kernel::cuda {
namespace {

struct SteppingStage {
  SearchStage stage;
  Search search;
  RigSize count;
  int width;  // characters for each task

  TUMBLE_INLINE const Topology& rig() const { return *search.batch.rig; }

  /// The presets that plan have soft contacts.
  static constexpr bool compiles(Variant variant) { return variant == Variant::kSoft; }
  Variant variant() const { return variant_for(search.batch.settings, count); }

  template <Variant V, class R>
  TUMBLE_INLINE void run(int character, const TileMemory<R>& memory) const {
    run_stepping_stage<V>(stage, search, character / width, character % width, memory);
  }
};

struct OtherStage {
  SearchStage stage;
  Search search;
  Tiles tiles;

  TUMBLE_INLINE void operator()(int thread) const {
    const int width = stage_width(stage, search.settings);
    run_other_stage(stage, search, thread / width, thread % width, tiles.of<ThreadReal>(thread));
  }
};

/// In a round, only the tasks go to the device, and only the reports come back.
class CudaSearcher : public Searcher {
 public:
  CudaSearcher(const Batch& batch, const Extent& extent, const SearchSettings& settings, int team)
      : team_(team), on_host_(batch) {
    const SearchSizes sizes(*batch.rig, settings);
    const auto episodes = static_cast<std::size_t>(batch.episodes);
    search_ = {inputs_.copy(batch, extent), *batch.rig, settings};
    tasks_.resize(episodes);
    reports_.resize(episodes);
    workspaces_.resize(episodes * sizes.workspace());
    checkpoints_.resize(episodes * settings.slots * sizes.checkpoint);
    actions_.resize(extent.rows * action_width(batch.rig->bodies));
    tiles_ = make_tiles(tile_floats_, episodes * settings.samples, sizes.tile);
    search_.tasks = pointer(tasks_);
    search_.reports = pointer(reports_);
    search_.workspaces = pointer(workspaces_);
    search_.checkpoints = pointer(checkpoints_);
    search_.actions = pointer(actions_);
  }

  std::vector<SearchReport> run(std::span<const SearchStage> stages,
                                std::span<const SearchTask> tasks) override {
    const DeviceScope scope(stream_.device());
    thrust::copy_n(tasks.data(), tasks.size(), tasks_.begin());
    Stream::wait_for_copies();
    for (const SearchStage stage : stages) {
      const auto count = static_cast<int>(tasks.size());
      if (steps_a_character(stage)) {
        launch_rollouts(stage, count);
      } else {
        stream_.launch(OtherStage{stage, search_, tiles_},
                       count * stage_width(stage, search_.settings));
      }
    }
    stream_.wait();
    std::vector<SearchReport> reports(tasks.size());
    thrust::copy_n(reports_.cbegin(), reports.size(), reports.data());
    return reports;
  }

  std::vector<BodyState<float>> bodies(const SearchTask& task) const override {
    const DeviceScope scope(stream_.device());
    std::vector<BodyState<float>> all(search_.count.bodies);
    thrust::copy_n(checkpoints_.begin() + bodies_offset(search_, task),
                   all.size() * kRealsIn<float, BodyState<float>>,
                   reinterpret_cast<float*>(all.data()));
    return all;
  }

  void reload(std::span<const float> references, std::span<const GuideEntry> guide) override {
    const DeviceScope scope(stream_.device());
    inputs_.reload(on_host_, references, guide);
  }

  std::vector<float> actions() const override {
    const DeviceScope scope(stream_.device());
    std::vector<float> all(actions_.size());
    thrust::copy(actions_.begin(), actions_.end(), all.data());
    return all;
  }

 private:
  /// A stage that is run again gives the same result, so its mappings can be timed on real work.
  void launch_rollouts(SearchStage stage, int tasks) const {
    // Most of a trial's steps are coarse, so it costs no more than half as many whole knots.
    const int knots = stage == SearchStage::kSample || stage == SearchStage::kMix
                          ? search_.settings.max_knots / 2
                          : 1;
    const int steps =
        knots * search_.settings.frames_per_knot * search_.batch.settings.steps_per_frame;
    const auto launch = [&](int team) {
      // A warp's teams run in lockstep, so they must have the same task.
      const int min_width = team == kTeam ? kWarpSize / kTeam : 1;
      const int width = std::max(stage_width(stage, search_.settings), min_width);
      launch_characters(stream_, SteppingStage{stage, search_, search_.count, width}, tasks * width,
                        steps, tiles_, team);
    };
    launch(choose_team<SteppingStage>(team_, search_.count, tasks, int(stage), [&](int team) {
      return stream_.time([&] { launch(team); });
    }));
  }

  int team_;
  Batch on_host_;
  DeviceInputs inputs_;
  DeviceVector<SearchTask> tasks_;
  DeviceVector<SearchReport> reports_;
  DeviceVector<float> workspaces_, checkpoints_, actions_, tile_floats_;
  Tiles tiles_{};
  Search search_;
  Stream stream_;  // last, so that it has finished before the buffers go
};

}  // namespace

std::size_t bytes_per_search(const Topology& rig, const SearchSettings& settings) {
  const SearchSizes sizes(rig, settings);
  return sizeof(float) * (sizes.workspace() + std::size_t{1} * settings.slots * sizes.checkpoint +
                          std::size_t{1} * settings.samples * sizes.tile);
}

std::unique_ptr<Searcher> make_searcher(int device, const Batch& batch, const Extent& extent,
                                        const SearchSettings& settings, int team) {
  const DeviceScope scope(device);
  return std::make_unique<CudaSearcher>(batch, extent, settings, team);
}

}  // namespace tumble::kernel::cuda
