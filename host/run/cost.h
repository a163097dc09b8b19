// What a clip's episodes cost, counted in plain steps of a humanoid. The ratios are measured in
// docs/feedback.md.
#pragma once

#include "host/settings/job.h"

namespace tumble {

struct ClipWorkload {
  double clip_seconds, episode_seconds;
  double episodes;
  int bodies;
};

double cost_in_steps(const Job& job, const ClipWorkload& work);

}  // namespace tumble
