// A batch whose episodes the feedback carries, at the speed of a plain step.
#pragma once

#include "host/sim/backend.h"

namespace tumble {

/// Completes the pieces of `carried`, in which an episode that strayed, or that could not be
/// carried, is cut short. `planner` makes those episodes again, in their old places.
std::shared_ptr<RunningBatch> with_strays_planned(const Job& job,
                                                  std::shared_ptr<RunningBatch> carried,
                                                  const Backend& planner);

}  // namespace tumble
