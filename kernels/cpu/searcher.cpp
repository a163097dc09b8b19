#include "kernels/cpu/searcher.h"

#include "kernels/cpu/aligned_floats.h"
#include "kernels/cpu/float_mode.h"

namespace tumble::kernel::cpu {
namespace {

class CpuSearcher : public Searcher {
 public:
  CpuSearcher(const Batch& batch, std::int64_t rows, const SearchSettings& settings,
              const InstructionSet& set, ForEach for_each)
      : search_{batch, *batch.rig, settings},
        sizes_(*batch.rig, settings),
        set_(set),
        for_each_(std::move(for_each)),
        workspaces_(batch.episodes * sizes_.workspace()),
        checkpoints_(std::size_t{1} * batch.episodes * settings.slots * sizes_.checkpoint),
        actions_(rows * action_width(batch.rig->bodies)) {
    search_.workspaces = workspaces_.data();
    search_.checkpoints = checkpoints_.data();
    search_.actions = actions_.data();
  }

  std::vector<SearchReport> run(std::span<const SearchStage> stages,
                                std::span<const SearchTask> tasks) override {
    std::vector<SearchReport> reports(tasks.size());
    search_.tasks = tasks.data();
    search_.reports = reports.data();
    for (const SearchStage stage : stages) {
      const int tiles = (stage_width(stage, search_.settings) + set_.lanes - 1) / set_.lanes;
      for_each_(static_cast<int>(tasks.size()) * tiles, [&](int index) {
        const DefaultFloatMode mode;
        thread_local AlignedFloats tile;
        tile.grow_to(std::int64_t{sizes_.tile} * set_.lanes);
        set_.run_search(stage, search_, index / tiles, index % tiles * set_.lanes, tile.data());
      });
    }
    return reports;
  }

  std::vector<BodyState<float>> bodies(const SearchTask& task) const override {
    const auto* first =
        reinterpret_cast<const BodyState<float>*>(&checkpoints_[bodies_offset(search_, task)]);
    return {first, first + search_.count.bodies};
  }

  /// The stages read the host's own memory.
  void reload(std::span<const float> /*references*/,
              std::span<const GuideEntry> /*guide*/) override {}

  std::vector<float> actions() const override { return actions_; }

 private:
  Search search_;
  SearchSizes sizes_;
  InstructionSet set_;
  ForEach for_each_;
  AlignedFloats workspaces_;
  std::vector<float> checkpoints_, actions_;
};

}  // namespace

std::unique_ptr<Searcher> make_searcher(const Batch& batch, std::int64_t rows,
                                        const SearchSettings& settings, const InstructionSet& set,
                                        ForEach for_each) {
  return std::make_unique<CpuSearcher>(batch, rows, settings, set, std::move(for_each));
}

}  // namespace tumble::kernel::cpu
