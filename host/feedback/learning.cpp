#include "host/feedback/learning.h"

#include <algorithm>
#include <deque>

#include "host/core/threads.h"
#include "host/episode/instance.h"
#include "host/feedback/crowd.h"
#include "host/feedback/plan_rows.h"
#include "host/feedback/regulator.h"
#include "host/sim/record.h"
#include "kernels/cpu/float_mode.h"

namespace tumble {
namespace {

// A window slides along the plan by a stride at a time. The window is kRounds strides long, and
// gets a round of samples at each stop, so every period has had kRounds rounds when it leaves the
// window.
constexpr double kStrideTime = 1;  // s
constexpr int kRounds = 3;
/// Gains are checked this many strides ahead, since a fall shows some time after its cause.
constexpr int kCheckedStrides = 2;

/// The explorers give the samples. With fewer for each cause, the first round's gains are poor.
constexpr double kExplorersPerCause = 1.45;
constexpr int kMinExplorers = 128;
constexpr int kCheckers = 128;

struct Exploration {
  float noise;   // rad
  float radius;  // m from the plan, past which a body is drawn back
};
constexpr Exploration kUsualRound{0.045F, 0.055F};
/// Where checkers stray, further rounds sample a wider region, which covers more of their paths.
constexpr Exploration kFurtherRound{0.035F, 0.08F};
constexpr float kReturnShare = 0.9F;  // of the radius
/// In m. A checker that strays goes on from this near the plan, as if the planner had helped it.
constexpr float kHelpedDistance = 0.02F;

/// With more strays than this, a further round costs less than planning them would.
constexpr int kAcceptedStrays = 1;
constexpr int kMaxFurtherRounds = 3;  // at one stop
/// For each stride of the clip. This budget keeps all the learning cheaper than planning a second
/// body.
constexpr double kFurtherRoundsPerStride = 0.75;

/// How the checkers did. Fewer strays are better, and then a smaller distance.
struct Verdict {
  int strays = 0;
  double total_distance = 0;

  bool is_better_than(const Verdict& other) const {
    return std::pair(strays, total_distance) < std::pair(other.strays, other.total_distance);
  }
};

class Learner {
 public:
  /// The last kCheckers of the episodes check the gains, and the others explore.
  Learner(const Job& job, const Backend& backend, PlanRows& plan, std::span<Episode> episodes)
      : backend_(backend),
        algebra_(backend.instruction_set()),
        plan_(plan),
        periods_(episodes[0].frames / job.frames_per_period()),
        stride_(static_cast<int>(std::lround(kStrideTime * job.fps / job.frames_per_period()))),
        further_rounds_(static_cast<int>(kFurtherRoundsPerStride * periods_ / stride_)),
        rig_(make_topology(*episodes[0].source, true)),
        layout_(*rig_, job.frames_per_period()),
        sample_(*rig_, layout_),
        regulator_(algebra_, *rig_, job.frames_per_period(), job.fps),
        rows_(first_row()),
        explorers_(job, backend.instruction_set(), episodes.first(episodes.size() - kCheckers),
                   rows_.data()),
        checkers_(job, backend.instruction_set(), episodes.last(kCheckers), rows_.data()) {}

  MappedBytes learn() {
    const SpoolFile spool(backend_.spool_folder);
    std::uint64_t written = 0;
    const auto write_rows = [&](int count) {
      const auto bytes = std::as_bytes(std::span(row(0), row(count)));
      spool.write(written, bytes);
      written += bytes.size();
    };
    for (int round = 1; round < kRounds; ++round) {
      extend();
      improve(kUsualRound);
    }
    while (first_ < periods_) {
      extend();
      improve(kUsualRound);
      improve_where_bodies_stray();
      const int count = std::min(stride_, window());
      if (first_ + count == periods_) {
        // The last row serves what is left of a period, with the gains of the one before.
        std::copy(row(count - 1) + layout_.gains, row(count), row(count) + layout_.gains);
      }
      write_rows(count);
      slide(count);
      backend_.on_lead_progress((1 - kPlanShareOfLead) * count / periods_);
    }
    write_rows(1);
    return spool.map(written);
  }

 private:
  std::vector<float> first_row() {
    std::vector<float> rows;
    plan_.add_row(layout_, rows);
    return rows;
  }

  int window() const { return static_cast<int>(models_.size()); }
  float* row(int period) { return rows_.data() + std::int64_t{period} * layout_.row; }

  void extend() {
    for (int i = 0; i < stride_ && first_ + window() < periods_; ++i) {
      plan_.add_row(layout_, rows_);
      models_.emplace_back(sample_);
    }
  }

  void slide(int periods) {
    rows_.erase(rows_.begin(), rows_.begin() + std::int64_t{periods} * layout_.row);
    models_.erase(models_.begin(), models_.begin() + periods);
    explorers_.advance();
    checkers_.advance();
    first_ += periods;
  }

  /// Runs a crowd from the window's start, a stride at a time. use(first period, distances) follows
  /// each stride.
  template <class Use>
  void sweep(Crowd& crowd, kernel::CrowdRun run, int periods, const Use& use) {
    crowd.rewind();
    for (int first = 0; first < periods; first += stride_) {
      backend_.on_lead_progress(0);
      run.periods = std::min(stride_, periods - first);
      run.draw = ++draws_;
      std::vector<float> distances(std::int64_t{run.periods} * crowd.size());
      run.distances = distances.data();
      crowd.run(run, row(first));
      if (first == 0) {
        crowd.mark();
      }
      use(first, distances);
    }
  }

  void improve(const Exploration& exploration) {
    const int bodies = explorers_.size();
    const std::int64_t floats = std::int64_t{bodies} * sample_.width;  // of a period's samples
    samples_.grow_to(stride_ * floats);
    sweep(explorers_,
          {.noise = exploration.noise,
           .radius = exploration.radius,
           .return_radius = exploration.radius * kReturnShare,
           .samples = samples_.data()},
          window(), [&](int first, const std::vector<float>& distances) {
            parallel_for(distances.size() / bodies, [&](std::size_t p) {
              const kernel::cpu::DefaultFloatMode mode;
              models_[first + p].add(
                  algebra_, {samples_.data() + p * floats, bodies, sample_.width, sample_.width});
            });
          });
    std::vector<PeriodModel*> all;
    all.reserve(models_.size());
    for (PeriodModel& model : models_) {
      all.push_back(&model);
    }
    regulator_.solve(all, row(0));
  }

  Verdict check() {
    Verdict verdict;
    sweep(checkers_, {.radius = kernel::kStrayDistance, .return_radius = kHelpedDistance},
          std::min(kCheckedStrides * stride_, window()),
          [&](int /*first*/, const std::vector<float>& distances) {
            for (const float distance : distances) {
              verdict.strays += distance > kernel::kStrayDistance ? 1 : 0;
              verdict.total_distance += distance;
            }
          });
    return verdict;
  }

  /// Leaves the window with the gains that did best in a check.
  void improve_where_bodies_stray() {
    Verdict best = check();
    std::vector<float> best_rows;  // empty while the present ones are the best
    for (int round = 0;
         round < kMaxFurtherRounds && best.strays > kAcceptedStrays && further_rounds_ > 0;
         ++round, --further_rounds_) {
      if (best_rows.empty()) {
        best_rows = rows_;
      }
      improve(kFurtherRound);
      if (const Verdict verdict = check(); verdict.is_better_than(best)) {
        best = verdict;
        best_rows.clear();
      }
    }
    if (!best_rows.empty()) {
      rows_ = std::move(best_rows);
      check();  // for the checkers' mark
    }
  }

  const Backend& backend_;
  Algebra algebra_;
  PlanRows& plan_;
  int periods_, stride_;
  int further_rounds_;  // that are left
  std::unique_ptr<kernel::Topology> rig_;
  kernel::PolicyLayout layout_;
  kernel::SampleLayout sample_;
  Regulator regulator_;
  int first_ = 0;            // the window's first period
  std::vector<float> rows_;  // the window's, and one more
  std::deque<PeriodModel> models_;
  Crowd explorers_, checkers_;
  kernel::cpu::AlignedFloats samples_;
  std::uint64_t draws_ = 0;
};

int count_explorers(const Source& source) {
  const std::unique_ptr<kernel::Topology> rig = make_topology(source, true);
  const int causes = kernel::SampleLayout(*rig, kernel::PolicyLayout(*rig, 1)).causes;
  return std::max(kMinExplorers,
                  kernel::in_whole_blocks(static_cast<int>(kExplorersPerCause * causes)));
}

}  // namespace

std::shared_ptr<Policy> learn_policy(const Job& job, const Episode& planned,
                                     const Backend& backend) {
  const kernel::cpu::DefaultFloatMode mode;
  PlanRows plan(job, backend.instruction_set(), planned);
  const EpisodeMaker maker(job);
  std::vector<Episode> crowd(count_explorers(*planned.source) + kCheckers);
  std::vector<const CharacterInstance*> characters(crowd.size());
  parallel_for(crowd.size(), [&](std::size_t i) {
    Episode& episode = crowd[i] = maker.make(planned.source, kFirstCrowdNumber + i);
    episode.start_time = planned.start_time;
    episode.frames = planned.frames;
    episode.instance = std::make_shared<const EpisodeInstance>(job, episode);
    characters[i] = &episode.instance->character();
  });
  auto policy = std::make_shared<Policy>(Policy{Traits(plan.character(), characters), plan.scale(),
                                                planned.start_time, planned.frames});
  for (Episode& episode : crowd) {
    episode.policy = policy;
  }
  policy->bytes = Learner(job, backend, plan, crowd).learn();
  return policy;
}

}  // namespace tumble
