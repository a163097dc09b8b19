// Fits a calibrated model to every row of a clip.
#pragma once

#include "host/import/points/fit_pose.h"

namespace tumble::points {

/// The poses from the first usable row to the last. Each row is fitted from the one before. Then
/// all are refined together with a small cost on the joints' speeds, which carries a joint through
/// a gap and holds a straight limb's twist, with no lag. `is_quick` does that only at the edges of
/// gaps, and fits fewer rows afresh.
std::vector<HumanPose> track(const HumanModel& model, const Observations& observed,
                             double frame_time, bool is_quick);

}  // namespace tumble::points
