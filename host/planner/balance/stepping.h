// Makes a whole body's motion from a plan of footsteps, for the planner to follow.
#pragma once

#include "host/planner/balance/footsteps.h"

namespace tumble {

/// The motion starts from the character's state at `request.time`, and ends on the course, which
/// must already have the footsteps' shift. `alarm`, from 0 to 1, is how far the arms are thrown
/// out.
SynthesizedMotion make_steps(const Walker& walker, const BodyMotion& start,
                             const StepRequest& request, const Footsteps& footsteps,
                             const Course& course, double alarm);

}  // namespace tumble
