#include "host/feedback/lead.h"

#include <algorithm>
#include <cmath>

#include "host/feedback/learning.h"
#include "host/sim/planner.h"
#include "host/sim/record.h"

namespace tumble {
namespace {

/// How many bodies are planned, at most, to find one that reaches the clip's end.
constexpr int kMaxLeads = 4;
/// How many episodes are drawn to find the part of the clip that the job uses.
constexpr int kSurveyedEpisodes = 128;
constexpr double kSpanMargin = 1;  // s, for the episodes that the survey missed
/// A plan that is no episode of the job is made only once the episodes that were planned for
/// themselves add up to this many times its length. Their cost then covers its own.
constexpr double kPayback = 3;

/// The part of a clip in which the job's episodes could follow a policy.
struct UsedSpan {
  double start;
  int frames;
  double mean_frames;  // of one episode
};

UsedSpan survey(const Job& job, const EpisodeMaker& maker,
                const std::shared_ptr<const Source>& source) {
  std::vector<double> starts;
  std::vector<double> ends;
  double total = 0;
  bool holds_pose = false;
  for (int i = 0; i < kSurveyedEpisodes; ++i) {
    const Episode episode = maker.make(source, kFirstCrowdNumber + i, StartTime::kOnPeriod);
    const bool is_upset = job.recovers() && !episode.events.empty();
    const auto frames = static_cast<double>(
        is_upset ? episode.events[0].step / job.steps_per_frame() : episode.frames);
    starts.push_back(episode.start_time);
    ends.push_back(episode.start_time + frames / job.fps);
    total += frames;
    holds_pose = episode.holds_pose;
  }
  const auto margin = [](const std::vector<double>& times) {
    return std::ranges::min(times) < std::ranges::max(times) ? kSpanMargin : 0;
  };
  const double start = margin(starts) > 0
                           ? on_period(job, std::max(0.0, std::ranges::min(starts) - kSpanMargin))
                           : starts[0];
  const double end = std::min(std::ranges::max(ends) + margin(ends),
                              holds_pose ? HUGE_VAL : source->fit.motion.duration());
  return {start, static_cast<int>((end - start) * job.fps + kFrameTolerance),
          total / kSurveyedEpisodes};
}

}  // namespace

Lead::Lead(const Job& job, const std::shared_ptr<const Source>& source, std::int64_t last_number,
           const Backend& backend) {
  if (!job.uses_feedback() || last_number == 0 || count_controls(source->fit.ragdoll) == 0) {
    return;
  }
  const EpisodeMaker maker(job);
  const UsedSpan span = survey(job, maker, source);
  if (span.frames < job.frames_per_period() || span.mean_frames < 1) {
    return;
  }
  const auto is_a_lead = [&](const Episode& episode) {
    return !job.recovers() && episode.events.empty() && episode.start_time == span.start &&
           episode.frames >= span.frames;
  };
  Job quiet = job;
  quiet.events.clear();
  quiet.planner.recover = quiet.planner.resume = false;
  const auto paid_from =
      static_cast<std::int64_t>(std::ceil(kPayback * span.frames / span.mean_frames));

  Episode best;
  for (int number = 0; number < kMaxLeads && (number == 0 || best.is_lost); ++number) {
    Episode episode = maker.make(source, number);
    const bool is_own = is_a_lead(episode) && std::ssize(planned_) == number;
    const std::int64_t first_follower =
        is_own ? number + 1 : std::max<std::int64_t>(paid_from, number + 1);
    if (last_number < first_follower) {
      first_follower_ = INT64_MAX;
      return;
    }
    first_follower_ = first_follower;
    episode.is_lead = true;
    if (is_own) {
      episode = planned_.emplace_back(plan_episodes(job, {episode}, backend.on_cpu()))[0];
    } else {
      episode.events.clear();
      episode.start_time = span.start;
      episode.frames = span.frames;
      episode = plan_episodes(quiet, {episode}, backend.on_cpu())[0];
    }
    if (number == 0 || episode.frames > best.frames) {
      best = std::move(episode);
    }
  }
  if (best.frames >= job.frames_per_period()) {
    const std::shared_ptr<Policy> policy = learn_policy(quiet, best, backend);
    policy->ends_lost = best.is_lost;
    policy_ = policy;
  }
}

std::vector<Episode> Lead::make(const Job& job, const EpisodeMaker& maker,
                                const std::shared_ptr<const Source>& source,
                                std::int64_t number) const {
  if (number < std::ssize(planned_)) {
    return planned_[number];
  }
  if (policy_ && number >= first_follower_) {
    Episode episode = maker.make(source, number, StartTime::kOnPeriod);
    attach_policy(job, policy_, episode);
    if (episode.policy) {
      return {std::move(episode)};
    }
  }
  return {maker.make(source, number)};
}

}  // namespace tumble
