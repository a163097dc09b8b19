#include <tbb/task_arena.h>

#include <algorithm>

#include "host/core/error.h"
#include "host/core/text.h"
#include "host/core/threads.h"
#include "host/devices/backends.h"
#include "host/devices/carried_batch.h"
#include "host/devices/spooled_batch.h"
#include "host/planner/planner.h"
#include "host/sim/batch.h"
#include "host/sim/pieces.h"
#include "kernels/cpu/stepper.h"

namespace tumble {
namespace {

constexpr std::size_t kMaxBatchEpisodes = 64;
constexpr std::size_t kBatchBytes = std::size_t{16} << 20;
/// Where characters go limp, a batch is this much larger, to fill the vectors of every gear.
constexpr std::size_t kRoomForGears = 4;
constexpr std::size_t kMaxBatchBytes = std::size_t{192} << 20;

/// A small batch of one piece, stepped by the thread that collects it. Each thread has its own.
class CpuBatch : public RunningBatch {
 public:
  CpuBatch(const Job& job, const Backend& backend, kernel::cpu::InstructionSet set,
           std::vector<Episode> episodes)
      : job_(job), backend_(backend), set_(set), episodes_(std::move(episodes)) {}

  int pieces() const override { return 1; }

  Piece collect(int /*piece*/) override {
    if (job_.planner.enabled && !carries_any(job_, episodes_)) {
      episodes_ = plan_episodes(job_, std::move(episodes_), backend_);
    }
    const HostBatch inputs = make_stepped_batch(job_, episodes_);
    std::vector<kernel::EpisodeResult> results(episodes_.size());
    Piece piece = empty_piece(job_.produced_outputs(), std::move(episodes_));
    kernel::Batch batch = inputs.view();
    batch.results = results.data();
    std::ranges::transform(piece.outputs, batch.outputs,
                           [](const auto& rows) { return rows.get(); });
    kernel::cpu::run(batch, set_, [&] { inputs.release_policies(); });
    finish_piece(piece, inputs.lane, results);
    return piece;
  }

 private:
  const Job& job_;
  const Backend& backend_;
  kernel::cpu::InstructionSet set_;
  std::vector<Episode> episodes_;
};

class CpuBackend : public Backend {
 public:
  CpuBackend(const Job& job, kernel::cpu::InstructionSet set) : job_(job), set_(set) {}

  std::string device() const override { return fmt::format("cpu ({})", set_.name); }

  BatchLimits limits(const Source& /*source*/) const override {
    const std::size_t lanes = set_.lanes;
    const std::size_t room = job_.takes_gears() ? kRoomForGears : 1;
    const std::size_t threads = tbb::this_task_arena::max_concurrency();
    return {room * kMaxBatchEpisodes, lanes, room * kBatchBytes,
            kMaxBatchBytes,           false, job_.planner.enabled ? 0 : lanes * threads,
            job_.planner.enabled};
  }

  std::size_t batch_size(std::size_t episodes, int threads) const override {
    const std::size_t lanes = set_.lanes;
    return std::max<std::size_t>(episodes / (lanes * threads * 4), 1) * lanes;
  }

  std::shared_ptr<RunningBatch> start(std::vector<Episode> episodes) const override {
    const OutputSet outputs = job_.produced_outputs();
    std::size_t bytes = 0;
    for (const Episode& episode : episodes) {
      bytes += frame_bytes(outputs, episode);
    }
    if (bytes > kMaxBatchBytes && !job_.planner.enabled) {
      return run_spooled(job_, set_, std::move(episodes), spool_folder, on_progress);
    }
    const bool is_carried = carries_any(job_, episodes);
    auto batch = std::make_shared<CpuBatch>(job_, *this, set_, std::move(episodes));
    return is_carried ? with_strays_planned(job_, std::move(batch), *this) : batch;
  }

  const kernel::cpu::InstructionSet& instruction_set() const override { return set_; }
  const Backend& on_cpu() const override { return *this; }

  std::unique_ptr<kernel::Searcher> make_searcher(
      const HostBatch& batch, const kernel::SearchSettings& settings) const override {
    return kernel::cpu::make_searcher(batch.view(), batch.rows, settings, set_, parallel_for);
  }

  std::unique_ptr<kernel::Stepper> make_stepper(const std::shared_ptr<const Source>& /*source*/,
                                                std::int64_t /*characters*/) const override {
    return kernel::cpu::make_stepper(set_, parallel_for);
  }

 private:
  const Job& job_;
  kernel::cpu::InstructionSet set_;
};

kernel::cpu::InstructionSet choose_instruction_set(const std::string& instruction_set) {
  std::vector<std::string> names;
  for (const kernel::cpu::InstructionSet& set : kernel::cpu::instruction_sets()) {
    if (instruction_set.empty() || instruction_set == set.name) {
      return set;
    }
    names.emplace_back(set.name);
  }
  throw InputError("this processor has no instruction set \"{}\"; choose one of {}",
                   excerpt(instruction_set), joined(names));
}

}  // namespace

void begin_on_cpu(const kernel::Batch& batch, float* kept) {
  static const kernel::cpu::InstructionSet kFastest = choose_instruction_set("");
  kernel::cpu::begin_episodes(batch, kFastest, kept);
}

std::unique_ptr<Backend> make_cpu_backend(const Job& job, const std::string& instruction_set) {
  return std::make_unique<CpuBackend>(job, choose_instruction_set(instruction_set));
}

}  // namespace tumble
