#pragma once

#include <optional>

#include "host/motion/calibration.h"

namespace tumble {

/// A warning, if position channels move any of `bones` by more than `limit`, in the file's unit. A
/// ragdoll's joints cannot slide.
std::optional<std::string> describe_sliding(const Clip& clip, const Calibration& calibration,
                                            const std::vector<int>& bones, double limit);

}  // namespace tumble
