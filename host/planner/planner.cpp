#include "host/planner/planner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/core/threads.h"
#include "host/planner/guide.h"
#include "host/planner/planner_state.h"
#include "host/sim/policy.h"

namespace tumble {
namespace {

constexpr double kKnotTime = 0.1;  // s
/// In seconds. A later segment shorter than this began inside the hard passage, and is dropped.
constexpr double kMinSegment = 0.5;
/// How often the policies' pages are released. A turn of the loop advances by at most one knot.
constexpr int kTurnsPerRelease = 64;

using kernel::SearchStage;

/// Runs the stages for every episode that is in `phase`, and gives each its report.
void serve(kernel::Searcher& searcher, std::vector<PlannerState>& states, PlannerState::Phase phase,
           std::span<const SearchStage> stages) {
  std::vector<PlannerState*> asking;
  std::vector<kernel::SearchTask> tasks;
  for (PlannerState& state : states) {
    if (state.phase() == phase) {
      asking.push_back(&state);
      tasks.push_back(state.task());
    }
  }
  if (tasks.empty()) {
    return;
  }
  const std::vector<kernel::SearchReport> reports = searcher.run(stages, tasks);
  for (std::size_t i = 0; i < asking.size(); ++i) {
    asking[i]->take_report(reports[i]);
  }
}

/// Gives each episode in the phase kLook its character's state, and reloads any reference and guide
/// that the episode then rewrites.
void serve_looks(kernel::Searcher& searcher, std::vector<PlannerState>& states) {
  std::vector<std::pair<PlannerState*, std::vector<kernel::BodyState<float>>>> asking;
  for (PlannerState& state : states) {
    if (state.phase() == PlannerState::kLook) {
      asking.emplace_back(&state, searcher.bodies(state.task()));
    }
  }
  parallel_for(asking.size(), [&](std::size_t i) { asking[i].first->look(asking[i].second); });
  for (const auto& [state, bodies] : asking) {
    if (const Recovery* recovery = state->rerouting()) {
      searcher.reload(recovery->changed_references(), recovery->changed_guide());
    }
  }
}

/// Plans the episodes in lockstep. Returns the furthest frame that each one reached.
std::vector<int> plan_together(const Job& job, std::span<Episode> episodes,
                               const Backend& backend) {
  const kernel::SearchSettings settings = search_settings(job);
  HostBatch batch = make_guided_batch(job, episodes, settings);
  std::vector<PlannerState> states;
  states.reserve(episodes.size());
  for (std::size_t e = 0; e < episodes.size(); ++e) {
    states.emplace_back(job, settings, episodes[e], batch, batch.lane[e]);
  }
  const std::unique_ptr<kernel::Searcher> searcher = backend.make_searcher(batch, settings);
  serve(*searcher, states, PlannerState::kBegin, std::array{SearchStage::kBegin});
  int turns = 0;
  for (double reported = 0; std::ranges::count(states, PlannerState::kFinished,
                                               &PlannerState::phase) < std::ssize(states);) {
    serve(*searcher, states, PlannerState::kLeave, std::array{SearchStage::kLeave});
    serve_looks(*searcher, states);
    serve(*searcher, states, PlannerState::kSearch, kernel::kRound);
    serve(*searcher, states, PlannerState::kAdvance, std::array{SearchStage::kAdvance});
    double done = 0;
    for (std::size_t e = 0; e < states.size(); ++e) {
      const bool is_over = states[e].phase() == PlannerState::kFinished && !states[e].is_lost();
      const double share =
          is_over ? 1 : static_cast<double>(states[e].furthest_frame()) / episodes[e].frames;
      done += episodes[e].segment == 0 ? share : 0;
    }
    if (++turns % kTurnsPerRelease == 0) {
      batch.release_policies();
    }
    const double progress = done - std::exchange(reported, done);
    episodes[0].is_lead ? backend.on_lead_progress(kPlanShareOfLead * progress)
                        : backend.on_progress(progress);
  }

  const std::vector<float> actions = searcher->actions();
  const std::int64_t width = kernel::action_width(batch.topology->bodies);
  std::vector<int> tried;
  for (std::size_t e = 0; e < episodes.size(); ++e) {
    Episode& episode = episodes[e];
    const int planned = states[e].good_frames();
    episode.is_lost = states[e].is_lost();
    episode.searched_frames = states[e].searched_frames();
    if (states[e].has_given_up()) {
      let_fall(job, episode, planned);
    } else {
      episode.frames = planned;
    }
    // The reflexes need no actions.
    std::vector<float> own(episode.frames * width);
    std::copy_n(actions.begin() + batch.specs[batch.lane[e]].first_row * width, planned * width,
                own.begin());
    episode.actions = std::make_shared<const std::vector<float>>(std::move(own));
    tried.push_back(states[e].furthest_frame());
  }
  return tried;
}

/// An episode and its segments.
struct SegmentChain {
  Episode whole;
  std::vector<Episode> segments = {};
  int frame = 0;  // where the latest segment began
  double skip = kMinSegment;

  /// Records a planned segment, and returns the next one to plan, if any.
  std::optional<Episode> add(const Job& job, const Episode& planned, int tried_frames) {
    const bool is_kept = planned.segment == 0 || planned.frames >= kMinSegment * job.fps;
    skip = is_kept ? kMinSegment : std::min(2 * skip, 4 * kMinSegment);
    if (is_kept) {
      segments.push_back(planned);
    }
    frame += tried_frames + static_cast<int>(skip * job.fps);
    if (!planned.is_lost || !job.planner.resume || whole.holds_pose ||
        whole.frames - frame < kMinSegment * job.fps) {
      return std::nullopt;
    }
    return EpisodeMaker(job).make_segment(whole, static_cast<int>(segments.size()), frame);
  }
};

}  // namespace

kernel::SearchSettings search_settings(const Job& job) {
  return {.samples = 64,
          .frames_per_knot = std::max(1, static_cast<int>(std::lround(kKnotTime * job.fps))),
          .max_knots = PlannerState::kMaxKnots,
          .slots = PlannerState::kSlots,
          .smoothness = static_cast<float>(job.planner.smoothness)};
}

std::vector<Episode> plan_episodes(const Job& job, std::vector<Episode> episodes,
                                   const Backend& backend) {
  std::vector<SegmentChain> chains;
  std::vector<SegmentChain*> open;
  chains.reserve(episodes.size());
  open.reserve(episodes.size());
  for (const Episode& episode : episodes) {
    SegmentChain& chain = chains.emplace_back(SegmentChain{episode});
    if (episode.actions) {
      chain.segments.push_back(episode);
    } else {
      open.push_back(&chain);
    }
  }
  std::erase_if(episodes, [](const Episode& episode) { return episode.actions != nullptr; });
  while (!open.empty()) {
    const std::vector<int> tried = plan_together(job, episodes, backend);
    std::vector<Episode> next;
    for (std::size_t e = 0; e < open.size(); ++e) {
      if (std::optional<Episode> segment = open[e]->add(job, episodes[e], tried[e])) {
        next.push_back(std::move(*segment));
      } else {
        open[e] = nullptr;
      }
    }
    std::erase(open, nullptr);
    episodes = std::move(next);
  }
  for (SegmentChain& chain : chains) {
    std::ranges::move(chain.segments, std::back_inserter(episodes));
  }
  return episodes;
}

}  // namespace tumble
