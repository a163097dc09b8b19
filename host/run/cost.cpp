#include "host/run/cost.h"

#include <algorithm>

#include "host/model/humanoid.h"

namespace tumble {
namespace {

// The plain steps that each stored step costs, as measured by bench/feedback.py and bench/falls.py.
constexpr double kSearchSteps = 600;
constexpr double kLearningSteps = 1000;
/// A carried episode's own step, and the searches for the few that stray.
constexpr double kCarriedSteps = 1.5;
/// With events, a planner stands by. A recovery is searched for from its cause on, with more
/// rounds.
constexpr double kAttendedSteps = 100;
constexpr double kRecoveringSteps = 900;

}  // namespace

double cost_in_steps(const Job& job, const ClipWorkload& work) {
  const double size = static_cast<double>(work.bodies) / int{humanoid::kPartCount};
  const double steps = size * work.episode_seconds * job.step_rate();
  if (!job.planner.enabled) {
    return work.episodes * steps;
  }
  const double search = job.planner.effort * (job.recovers() ? kRecoveringSteps : kSearchSteps);
  const double each_alone = work.episodes * steps * search;
  if (!job.uses_feedback() || job.recovers()) {
    return each_alone;
  }
  const double lead_steps =
      job.has_random_start() ? size * work.clip_seconds * job.step_rate() : steps;
  const double following = job.events.empty() ? kCarriedSteps : kAttendedSteps;
  return std::min(each_alone, lead_steps * (search + size * kLearningSteps) +
                                  work.episodes * steps * following);
}

double lead_share(const Job& job, double episodes) {
  if (!job.carries_episodes()) {
    return 0;
  }
  const double lead = job.planner.effort * kSearchSteps + kLearningSteps;
  return lead / (lead + episodes * kCarriedSteps);
}

}  // namespace tumble
