#include "host/score/scoring.h"

#include "host/core/error.h"
#include "host/core/threads.h"
#include "host/source/clip_search.h"

namespace tumble::scoring {
namespace {

/// Progress is reported, and a run may be stopped, between groups of this many clips.
constexpr std::size_t kClipsInAGroup = 64;

std::optional<ClipScore> score_clip(const Request& request, ClipOutcome& outcome) {
  try {
    const GivenClip clip = read_given_clip(outcome.path, request);
    Assessment result = assess(clip);
    outcome.warnings = clip.fit.warnings;
    std::ranges::move(result.warnings, std::back_inserter(outcome.warnings));
    return std::move(result.row);
  } catch (const InputError& error) {
    outcome.fault = error.what();
    return std::nullopt;
  }
}

}  // namespace

Scores score_clips(const Request& request, const ClipListener& listener, const OnScores& progress) {
  const std::vector<std::string> paths = find_job_clips(request.job, listener);
  Scores scores;
  for (std::size_t first = 0; first < paths.size(); first += kClipsInAGroup) {
    const std::size_t count = std::min(kClipsInAGroup, paths.size() - first);
    std::vector<ClipOutcome> outcomes(count);
    std::vector<std::optional<ClipScore>> rows(count);
    parallel_for(count, [&](std::size_t i) {
      outcomes[i].path = paths[first + i];
      rows[i] = score_clip(request, outcomes[i]);
    });
    for (std::size_t i = 0; i < count; ++i) {
      if (report_outcome(outcomes[i], refusing_if_alone(paths.size(), listener))) {
        scores.rows.push_back(std::move(*rows[i]));
      } else {
        scores.skipped.emplace_back(first + i, outcomes[i].path);
      }
    }
    progress(scores, static_cast<double>(first + count) / static_cast<double>(paths.size()));
  }
  if (scores.rows.empty()) {
    refuse_unread_clips(paths.size());
  }
  return scores;
}

}  // namespace tumble::scoring
