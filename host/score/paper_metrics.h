// The plausibility metrics that papers report, by their own definitions: see
// docs/reference/scoring.md.
#pragma once

#include "host/score/given_clip.h"

namespace tumble::scoring {

/// Each is NaN where the clip is too short for it, or it needs feet that the rig lacks.
struct PaperMetrics {
  double penetrate = NAN, floating = NAN, skate = NAN;  // PhysDiff's, in mm
  double skating_ratio = NAN;                           // GMD's
  double foot_contact = NAN;                            // EDGE's PFC
  double jerk = NAN;                                    // km/s³
};

PaperMetrics measure_as_papers(const GivenClip& clip);

}  // namespace tumble::scoring
