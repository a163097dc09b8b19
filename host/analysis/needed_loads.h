// The force and the moment that a motion needs from outside, from the changes in its momentum.
#pragma once

#include "host/analysis/inverse_dynamics.h"
#include "host/analysis/sampled_motion.h"

namespace tumble {

/// At each sample, in body weights on Earth, with the moment about the centre of mass. Samples near
/// the motion's ends take the nearest value that can be trusted.
std::vector<Wrench> needed_loads(const SampledMotion& motion, thresholds::LoadSmoothing smoothing);

/// The share of its weight that a body needs borne, up to 1. It is 0 in a true flight.
inline double borne_share(const Wrench& needed) { return std::clamp(needed.force.z(), 0.0, 1.0); }

}  // namespace tumble
