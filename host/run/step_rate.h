// Times a job's own step on a device, for a few frames.
#pragma once

#include "host/sim/backend.h"

namespace tumble {

/// Steps a second, with so many of the clip's characters stepped for so many frames. The back end's
/// job must have no planner. The work is spread over the present arena's threads.
double measure_step_rate(const Job& job, const Backend& backend,
                         const std::shared_ptr<const Source>& source, std::size_t characters,
                         int frames);

}  // namespace tumble
