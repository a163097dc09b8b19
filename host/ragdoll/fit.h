// From a clip to a ragdoll and its reference motion, with no configuration.
#pragma once

#include "host/motion/calibration.h"
#include "host/motion/glitches.h"
#include "host/motion/trajectory.h"
#include "host/ragdoll/binding.h"
#include "host/ragdoll/fit_options.h"
#include "host/ragdoll/ragdoll.h"

namespace tumble {

/// A ragdoll that the user gave.
struct RigAsset {
  std::string path, sha256;
  /// The humanoid's bodies find their bones in any human skeleton. Others name theirs.
  bool is_humanoid = false;
  Ragdoll ragdoll;
  std::vector<std::string> bones;
};

struct Fit {
  Calibration calibration;
  bool is_humanoid = false;
  std::string rig_reason;
  Ragdoll ragdoll;
  /// For each body, the bone at its origin, or −1.
  std::vector<int> origin_bone;
  std::vector<Binding> bindings;  // for each bone

  /// In the world. Its first key is the calibration's first row.
  Trajectory motion;
  std::vector<Glitch> glitches;
  /// The reader's, and then what was repaired or is in doubt, each with the setting that settles
  /// it.
  std::vector<std::string> warnings;
};

/// Throws InputError if the options do not suit the clip.
Fit fit_clip(Clip clip, const FitOptions& options = {});

/// How many bodies that is likely to give, from a few of the clip's rows. It is zero for no bones,
/// unless the options settle it. With no rows, or with unsuitable options, it is the humanoid's.
int guess_body_count(const Clip& start, const FitOptions& options);

}  // namespace tumble
