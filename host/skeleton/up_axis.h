#pragma once

#include "host/motion/calibration.h"
#include "host/skeleton/anatomy.h"

namespace tumble::humanoid {

/// The axis under which the poses look most like someone standing or lying on a floor. `poses` and
/// `rest` are of the bones, in the file's axes and unit. `usual` is as in `ClipHints`.
Guess<Axis> guess_up(const Anatomy& anatomy, std::vector<Pose> poses, Pose rest,
                     std::optional<Axis> usual);

}  // namespace tumble::humanoid
