#pragma once

namespace tumble {

/// What a job says about fitting a clip.
struct FitOptions {
  /// Whether to bend the motion so that a simulated body can follow it: see grounding.h.
  bool grounded = false;
  double clearance = 0.035;
};

}  // namespace tumble
