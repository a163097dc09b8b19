#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>

#include "host/core/error.h"
#include "host/devices/backends.h"
#include "host/devices/carried_batch.h"
#include "host/devices/cross_check.h"
#include "host/planner/planner.h"
#include "host/sim/batch.h"
#include "host/sim/pieces.h"
#include "host/sim/policy.h"
#include "host/sim/record.h"
#include "kernels/cuda/launcher.h"

namespace tumble {
namespace {

constexpr std::size_t kMaxEpisodes = 32768;
constexpr std::size_t kMinChecked = 32;  // episodes; a smaller batch is not worth checking
constexpr std::size_t kMaxSearches = 2048;
constexpr int kFramesTimed = 4;
constexpr std::size_t kPieceBytes = std::size_t{16} << 20;

kernel::cuda::Extent extent_of(const HostBatch& inputs) {
  return {.reference_floats = inputs.references.size(),
          .intervals = inputs.schedule.intervals.size(),
          .ramps = inputs.schedule.ramps.size(),
          .action_floats = inputs.actions.size(),
          .guide_entries = inputs.guide.size(),
          .policies = inputs.policies.size(),
          .rows = inputs.rows};
}

/// A large batch that is stepped at once, and brought back a piece at a time.
class CudaBatch : public RunningBatch {
 public:
  CudaBatch(const Gpu& gpu, const Job& job, std::vector<Episode> episodes, int team)
      : outputs_(job.produced_outputs()), episodes_(std::move(episodes)) {
    HostBatch inputs = make_stepped_batch(job, episodes_);
    kernel::cuda::Extent extent = extent_of(inputs);
    for (int output = 0; output < kernel::kOutputCount; ++output) {
      extent.wanted[output] = outputs_[output];
    }
    device_ = std::make_unique<kernel::cuda::DeviceBatch>(gpu.index, inputs.view(), extent, team);
    inputs.release_policies();
    lanes_ = std::move(inputs.lane);

    std::size_t bytes = kPieceBytes;
    for (std::size_t e = 0; e < episodes_.size(); ++e) {
      if (episodes_[e].segment == 0 &&
          (bytes >= kPieceBytes || episodes_[e].file != episodes_[e - 1].file)) {
        starts_.push_back({e, inputs.specs[lanes_[e]].first_row});
        bytes = 0;
      }
      bytes += frame_bytes(outputs_, episodes_[e]);
    }
    starts_.push_back({episodes_.size(), inputs.rows});
  }

  int pieces() const override { return static_cast<int>(starts_.size()) - 1; }

  Piece collect(int index) override {
    std::call_once(results_read_, [&] {
      results_.resize(episodes_.size());
      device_->read_results(0, static_cast<int>(results_.size()), results_.data());
    });
    const Start from = starts_[index];
    const std::size_t count = starts_[index + 1].episode - from.episode;
    const auto episodes = std::span(episodes_).subspan(from.episode, count);
    Piece piece = empty_piece({}, {episodes.begin(), episodes.end()});
    for (int output = 0; output < kernel::kOutputCount; ++output) {
      if (outputs_[output]) {
        piece.outputs[output] = device_->read_rows(kernel::Output(output), from.row, piece.rows);
      }
    }
    finish_piece(piece, std::span(lanes_).subspan(from.episode, count), results_);
    return piece;
  }

 private:
  struct Start {
    std::size_t episode;
    std::int64_t row;
  };

  OutputSet outputs_;
  std::vector<Episode> episodes_;
  std::vector<int> lanes_;
  std::vector<Start> starts_;  // of each piece, and then the end
  std::unique_ptr<kernel::cuda::DeviceBatch> device_;
  std::once_flag results_read_;
  std::vector<kernel::EpisodeResult> results_;
};

class CudaBackend : public Backend {
 public:
  CudaBackend(const Job& job, Gpu gpu, int team, bool checks)
      : job_(job),
        gpu_(std::move(gpu)),
        team_(team),
        needs_check_(checks),
        cpu_(make_cpu_backend(job)) {
    cpu_->on_progress = [this](double share) { on_progress(share); };
    cpu_->on_lead_progress = [this](double share) { on_lead_progress(share); };
  }

  std::string device() const override { return fmt::format("cuda ({})", gpu_.name); }

  BatchLimits limits(const Source& source) const override {
    // One batch is written while the next is stepped, and a third may be starting.
    const std::size_t share = gpu_.bytes / 4;
    const std::unique_ptr<kernel::Topology> rig = make_topology(source, job_.uses_feedback());
    if (job_.planner.enabled && !job_.carries_episodes()) {
      return {max_searches(source), 1, share / 2, share / 2, true};
    }
    const std::size_t each = kernel::cuda::bytes_per_episode(*rig);
    const std::size_t lanes = kernel::cuda::kWarpSize;
    const std::size_t episodes = std::clamp(share / 4 / each / lanes * lanes, lanes, kMaxEpisodes);
    return {episodes, lanes, share * 3 / 4, share * 3 / 4, true};
  }

  std::size_t batch_size(std::size_t episodes, int /*threads*/) const override { return episodes; }

  std::shared_ptr<RunningBatch> start(std::vector<Episode> episodes) const override {
    if (episodes.size() >= kMinChecked && needs_check_.exchange(false)) {
      check_against_cpu(episodes);
    }
    const bool is_carried = carries_any(job_, episodes);
    if (job_.planner.enabled && !is_carried) {
      episodes = plan_in_groups(episodes);
    }
    auto batch = std::make_shared<CudaBatch>(gpu_, job_, std::move(episodes), team_);
    return is_carried ? with_strays_planned(job_, std::move(batch), *cpu_) : batch;
  }

  const kernel::cpu::InstructionSet& instruction_set() const override {
    return cpu_->instruction_set();
  }
  const Backend& on_cpu() const override { return *cpu_; }

  std::unique_ptr<kernel::Searcher> make_searcher(
      const HostBatch& batch, const kernel::SearchSettings& settings) const override {
    return kernel::cuda::make_searcher(gpu_.index, batch.view(), extent_of(batch), settings, team_);
  }

  std::unique_ptr<kernel::Stepper> make_stepper(const std::shared_ptr<const Source>& source,
                                                std::int64_t characters) const override {
    return kernel::cuda::make_stepper(
        gpu_.index, *make_topology(*source),
        team_ == kernel::cuda::kAutoTeam ? fastest_team(source, characters) : team_);
  }

 private:
  /// A search ends before its batch is stepped, so the search has a share of the memory to itself.
  std::size_t max_searches(const Source& source) const {
    const std::size_t each = kernel::cuda::bytes_per_search(
        *make_topology(source, job_.uses_feedback()), search_settings(job_));
    return std::clamp<std::size_t>(gpu_.bytes / 4 / each, 1, kMaxSearches);
  }

  /// A batch that was sized to be carried may have more episodes than can be searched at once.
  std::vector<Episode> plan_in_groups(std::span<const Episode> episodes) const {
    const std::size_t most = max_searches(*episodes[0].source);
    std::vector<Episode> planned;
    for (std::size_t first = 0; first < episodes.size(); first += most) {
      const auto group = episodes.subspan(first, std::min(most, episodes.size() - first));
      std::ranges::move(plan_episodes(job_, {group.begin(), group.end()}, *this),
                        std::back_inserter(planned));
    }
    return planned;
  }

  /// The faster mapping for so many characters, which a DeviceBatch measures when it starts.
  int fastest_team(const std::shared_ptr<const Source>& source, std::int64_t characters) const {
    const EpisodeMaker maker(job_);
    std::vector<Episode> episodes;
    for (std::int64_t i = 0; i < std::min<std::int64_t>(characters, kMaxEpisodes); ++i) {
      Episode& episode = episodes.emplace_back(maker.make(source, i));
      episode.frames = std::min(episode.frames, kFramesTimed);
    }
    const HostBatch inputs = make_batch(job_, episodes);
    return kernel::cuda::DeviceBatch(gpu_.index, inputs.view(), extent_of(inputs), team_).team();
  }

  /// Checks each mapping that the run may use.
  void check_against_cpu(std::span<const Episode> episodes) const {
    const auto carried = std::ranges::find_if(
        episodes, [&](const Episode& episode) { return is_carried(job_, episode); });
    const bool is_planned = job_.planner.enabled && carried == episodes.end();
    episodes = carried == episodes.end() ? episodes : std::span(carried, episodes.end());
    for (const int team : {1, kernel::cuda::kTeam}) {
      if (team_ == team || team_ == kernel::cuda::kAutoTeam) {
        cross_check(CudaBackend(job_, gpu_, team, false), *cpu_,
                    episodes.first(std::min(episodes.size(), is_planned ? 1 : kMinChecked / 2)),
                    static_cast<int>(std::ceil(job_.fps * (is_planned ? 0.2 : 2))));
      }
    }
  }

  const Job& job_;
  Gpu gpu_;
  int team_;
  mutable std::atomic<bool> needs_check_;
  std::unique_ptr<Backend> cpu_;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const Job& job, const GpuOptions& options) {
  return std::make_unique<CudaBackend>(job, require_gpu(options), options.team, options.checks);
}

}  // namespace tumble
