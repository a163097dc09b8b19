// Poses the humanoid so that its joints come as near as they can to the skeleton's.
#pragma once

#include "host/motion/trajectory.h"
#include "host/skeleton/body_frames.h"

namespace tumble::humanoid {

/// Each body's origin in its parent's frame, on average over the motion.
std::array<Vector, kPartCount> mean_anchors(const Landmarks& landmarks, const BodyFrames& frames);

Trajectory retarget(const Landmarks& landmarks, const BodyFrames& frames,
                    const std::array<Vector, kPartCount>& anchors);

}  // namespace tumble::humanoid
