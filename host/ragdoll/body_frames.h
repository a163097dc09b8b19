// How each body's frame lies in its bone's. A bone's own axes are arbitrary, so this comes from the
// joints' positions: in the rest pose where that is a standing one, and otherwise in the motion.
#pragma once

#include <optional>

#include "host/ragdoll/anatomy.h"

namespace tumble::humanoid {

/// Landmarks in metres. The motion's are in the world's axes.
struct Landmarks {
  std::vector<Pose> keys;
  double frame_time = 0;
  Pose rest;
  std::array<Vector, kPartCount> tip;
  double leg_length = 0;
};

Landmarks place_landmarks(const Clip& clip, const Anatomy& anatomy, const Calibration& calibration);

/// The body's rotation is its driver's times this. A forearm or shin has none of its own, and a
/// foot's is a first guess that `fit_soles` corrects.
using BodyFrames = std::array<Rotation, kPartCount>;

BodyFrames find_body_frames(const Landmarks& landmarks);

/// The axes forward, left and up of a rest pose, if it stands.
std::optional<Rotation> standing_frame(const Pose& rest);

}  // namespace tumble::humanoid
