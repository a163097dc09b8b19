#include "host/feedback/lead.h"

#include <algorithm>
#include <cmath>

#include "host/episode/instance.h"
#include "host/feedback/learning.h"
#include "host/planner/planner.h"
#include "host/sim/record.h"

namespace tumble {
namespace {

/// How many of a clip's first bodies are planned, at most, to find one that reaches its end.
constexpr int kMaxLeads = 4;
/// How many episodes are drawn to find the part of the clip that the job uses.
constexpr int kSurveyedEpisodes = 128;
constexpr double kSpanMargin = 1;  // s, for the episodes outside the survey
/// A lead that is not one of the job's episodes is planned only once the individually planned
/// episodes add up to this many times its length. By then they have cost as much as the lead will.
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

/// The surveyed episode whose motors are strongest for its weight.
Episode strongest(const Job& job, const EpisodeMaker& maker,
                  const std::shared_ptr<const Source>& source) {
  std::vector<float> strengths;
  for (int i = 0; i < kSurveyedEpisodes; ++i) {
    const EpisodeInstance instance(job, maker.make(source, kFirstCrowdNumber + i));
    const CharacterInstance& character = instance.character();
    double torque = 0;
    for (const BodyParameters& body : character.bodies) {
      torque += body.gains.torque_cap;
    }
    strengths.push_back(to_float(torque / (character.ragdoll.mass() * character.size)));
  }
  const std::int64_t best = std::ranges::max_element(strengths) - strengths.begin();
  return maker.make(source, kFirstCrowdNumber + best);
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

  const auto plan_span = [&](Episode episode) {
    episode.events.clear();
    episode.start_time = span.start;
    episode.frames = span.frames;
    episode.is_lead = true;
    return plan_episodes(quiet, {episode}, backend.on_cpu())[0];
  };

  Episode best;
  const auto keep_if_longer = [&](const Episode& planned) {
    best = !best.source || planned.frames > best.frames ? planned : best;
  };
  for (int number = 0; number < kMaxLeads && (number == 0 || best.is_lost); ++number) {
    Episode episode = maker.make(source, number);
    const bool is_own = is_a_lead(episode) && std::ssize(planned_) == number;
    first_follower_ = std::max<std::int64_t>(is_own ? 0 : paid_from, number + 1);
    if (last_number < first_follower_) {
      return;
    }
    episode.is_lead = true;
    keep_if_longer(is_own
                       ? planned_.emplace_back(plan_episodes(job, {episode}, backend.on_cpu()))[0]
                       : plan_span(episode));
  }
  if (best.is_lost) {
    // The first bodies may all be weak ones, as when subjects take their turns.
    keep_if_longer(plan_span(strongest(job, maker, source)));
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
