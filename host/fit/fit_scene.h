// The part of a fit that concerns what the motion stands on.
#pragma once

#include "host/fit/fit.h"

namespace tumble {

/// Gives the fit the job's supports and any inferred ones, which may move its floor. Throws
/// InputError if there are too many shapes.
void find_scene(Fit& fit, const Clip& clip, const FitOptions& options);

/// Raises the motion, and all that it stands on, by `level` metres.
void raise_to_level(Fit& fit, double level);

}  // namespace tumble
