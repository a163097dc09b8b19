// Events that wait for a phase of the gait, and what trips and slips put in the way of a foot.
#pragma once

#include "host/episode/events.h"

namespace tumble {

struct GaitMoment {
  double time;  // of the fitted motion
  int side;     // of the leg whose stride is at the event's phase
  int swing_side;
  std::optional<Hazard> hazard = {};
};

/// The first moment of the span, from `due` on, at which a stride reaches the event's phase. If no
/// stride does so before the span ends, and the event `may_be_early`, the event uses the last
/// earlier stride. A hazard also needs a place that no foot touches earlier.
std::optional<GaitMoment> wait_for_gait(const Source& source, const EventRule& rule, const Rng& rng,
                                        ClipSpan span, double due, bool may_be_early);

}  // namespace tumble
