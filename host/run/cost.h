// What a clip's episodes cost, counted in plain steps of a humanoid.
#pragma once

#include "host/job/job.h"

namespace tumble {

struct ClipWorkload {
  double clip_seconds, episode_seconds;
  double episodes;
  int bodies;
};

double cost_in_steps(const Job& job, const ClipWorkload& work);

/// The share of a clip's cost that goes on its lead's plan and feedback, for a count of `episodes`.
double lead_share(const Job& job, double episodes);

}  // namespace tumble
