// From a clip to a ragdoll and its reference motion, with no configuration.
#pragma once

#include "host/motion/calibration.h"
#include "host/motion/trajectory.h"
#include "host/ragdoll/fit_options.h"
#include "host/ragdoll/ragdoll.h"

namespace tumble {

struct Fit {
  Calibration calibration;
  std::string rig_reason;
  Ragdoll ragdoll;
  /// For each body, the bone at its origin, or −1.
  std::vector<int> origin_bone;
  /// In the world. Its first key is the calibration's first row.
  Trajectory motion;
};

/// Throws InputError if no ragdoll suits the skeleton.
Fit fit_clip(const Clip& clip, const FitOptions& options = {});

}  // namespace tumble
