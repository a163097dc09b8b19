// Makes a whole body's motion from a plan of footsteps, for the planner to follow.
#pragma once

#include "host/planner/balance/footsteps.h"

namespace tumble {

/// It starts from the character's present state, at `request.time`, and ends on the course, which
/// must already have the plan's shift. `alarm`, from 0 to 1, is how far the arms are thrown out.
SynthesizedMotion make_steps(const Walker& walker, const BodyMotion& start,
                             const StepRequest& request, const Footsteps& footsteps,
                             const Course& course, double alarm);

}  // namespace tumble
