// How each body's frame lies in its bone's. A bone's own axes are arbitrary, so this comes from the
// joints' positions: in the rest pose where that is a standing one, and otherwise in the motion.
#pragma once

#include <optional>

#include "host/skeleton/anatomy.h"

namespace tumble::humanoid {

/// The body parts' placements over the motion, in metres and the world's axes, and at rest.
struct Landmarks {
  std::vector<Pose> keys;
  double frame_time = 0;
  Pose rest;
  std::array<Vector, kPartCount> tip;
  double leg_length = 0;
};

Landmarks place_landmarks(const Clip& clip, const Anatomy& anatomy, const Calibration& calibration);

/// Each body's rotation relative to its driver bone. Forearms and shins have none, as they follow
/// their hinges. A foot's is a first guess, which `fit_soles` corrects.
using BodyFrames = std::array<Rotation, kPartCount>;

BodyFrames find_body_frames(const Landmarks& landmarks);

/// The rest pose's forward, left and up axes, or nothing if it is not a standing pose.
std::optional<Rotation> standing_frame(const Pose& rest);

}  // namespace tumble::humanoid
