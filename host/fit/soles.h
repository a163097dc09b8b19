// Fits each sole from the keys in which its foot is planted. Rest poses are unreliable for this.
#pragma once

#include "host/skeleton/body_frames.h"

namespace tumble::humanoid {

struct SoleFit {
  std::array<Sole, 2> sole;
  /// The height of the floor under the planted feet. Nothing if neither is ever planted.
  std::optional<double> floor;
};

/// Also rotates each foot's frame, so that its Z is up when the foot is planted.
SoleFit fit_soles(const Landmarks& landmarks, BodyFrames& frames);

/// For a source that does not show its feet, whose bones have Y up: turns the lower foot flat
/// wherever its shin is fairly upright.
void level_feet(Landmarks& landmarks);

}  // namespace tumble::humanoid
