#include "host/sim/planner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/sim/pilot.h"

namespace tumble {
namespace {

constexpr double kKnotTime = 0.1;  // s
/// A later segment that lasts less than this, in seconds, began within the hard spot.
constexpr double kLeastSegment = 0.5;

using kernel::SearchStage;

/// Runs the stages for each pilot that wants them, and tells it the result.
void serve(kernel::Searcher& searcher, std::vector<Pilot>& pilots, Pilot::Wish wish,
           std::span<const SearchStage> stages) {
  std::vector<Pilot*> asking;
  std::vector<kernel::SearchTask> tasks;
  for (Pilot& pilot : pilots) {
    if (pilot.wish() == wish) {
      asking.push_back(&pilot);
      tasks.push_back(pilot.task());
    }
  }
  if (tasks.empty()) {
    return;
  }
  const std::vector<kernel::SearchReport> reports = searcher.run(stages, tasks);
  for (std::size_t i = 0; i < asking.size(); ++i) {
    asking[i]->hear(reports[i]);
  }
}

/// Returns for each episode the frame up to which it was tried.
std::vector<int> plan_together(const Job& job, std::span<Episode> episodes,
                               const MakeSearcher& make_searcher, const Pulse& pulse) {
  const kernel::SearchSettings settings = search_settings(job);
  const HostBatch batch = make_batch(job, episodes, settings.max_knots * settings.frames_per_knot);
  const std::unique_ptr<kernel::Searcher> searcher = make_searcher(batch, settings);
  std::vector<Pilot> pilots;
  for (std::size_t e = 0; e < episodes.size(); ++e) {
    pilots.emplace_back(job, settings, episodes[e], batch, batch.lane[e]);
  }
  serve(*searcher, pilots, Pilot::kBegin, std::array{SearchStage::kBegin});
  for (double told = 0;
       std::ranges::count(pilots, Pilot::kNothing, &Pilot::wish) < std::ssize(pilots);) {
    serve(*searcher, pilots, Pilot::kSearch, kernel::kRound);
    serve(*searcher, pilots, Pilot::kAdvance, std::array{SearchStage::kAdvance});
    double done = 0;
    for (std::size_t e = 0; e < pilots.size(); ++e) {
      done += episodes[e].segment == 0
                  ? static_cast<double>(pilots[e].furthest_frame()) / episodes[e].frames
                  : 0;
    }
    pulse(done - std::exchange(told, done));
  }

  const std::vector<float> actions = searcher->actions();
  const std::int64_t width = kernel::action_width(batch.topology->bodies);
  std::vector<int> tried;
  for (std::size_t e = 0; e < episodes.size(); ++e) {
    Episode& episode = episodes[e];
    episode.is_lost = pilots[e].good_frames() < episode.frames;
    episode.frames = pilots[e].good_frames();
    const auto first = actions.begin() + batch.plans[batch.lane[e]].first_row * width;
    episode.actions =
        std::make_shared<const std::vector<float>>(first, first + episode.frames * width);
    tried.push_back(pilots[e].furthest_frame());
  }
  return tried;
}

/// An episode and its segments.
struct Chain {
  Episode whole;
  std::vector<Episode> segments = {};
  int frame = 0;  // where the latest began
  double skip = kLeastSegment;

  /// Returns the next to be planned, if there is one.
  std::optional<Episode> add(const Job& job, const Episode& planned, int tried_frames) {
    const bool is_kept = planned.segment == 0 || planned.frames >= kLeastSegment * job.fps;
    skip = is_kept ? kLeastSegment : std::min(2 * skip, 4 * kLeastSegment);
    if (is_kept) {
      segments.push_back(planned);
    }
    frame += tried_frames + static_cast<int>(skip * job.fps);
    if (!planned.is_lost || !job.planner.resume || whole.holds_pose ||
        whole.frames - frame < kLeastSegment * job.fps) {
      return std::nullopt;
    }
    return EpisodeMaker(job).make_segment(whole, static_cast<int>(segments.size()), frame);
  }
};

}  // namespace

kernel::SearchSettings search_settings(const Job& job) {
  return {.samples = 64,
          .frames_per_knot = std::max(1, static_cast<int>(std::lround(kKnotTime * job.fps))),
          .max_knots = Pilot::kMostKnots,
          .slots = Pilot::kSlots,
          .smoothness = static_cast<float>(job.planner.smoothness)};
}

std::vector<Episode> plan_episodes(const Job& job, std::vector<Episode> episodes,
                                   const MakeSearcher& make_searcher, const Pulse& pulse) {
  std::vector<Chain> chains;
  std::vector<Chain*> open;
  chains.reserve(episodes.size());
  open.reserve(episodes.size());
  for (const Episode& episode : episodes) {
    open.push_back(&chains.emplace_back(Chain{episode}));
  }
  while (!open.empty()) {
    const std::vector<int> tried = plan_together(job, episodes, make_searcher, pulse);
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
  for (Chain& chain : chains) {
    std::ranges::move(chain.segments, std::back_inserter(episodes));
  }
  return episodes;
}

}  // namespace tumble
