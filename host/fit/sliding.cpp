#include "host/fit/sliding.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/core/text.h"

namespace tumble {

std::optional<std::string> describe_sliding(const Clip& clip, const Calibration& calibration,
                                            const std::vector<int>& bones, double limit) {
  int count = 0;
  std::pair<double, int> worst{0, -1};
  for (const int b : bones) {
    Vector extent = Vector::Zero();
    for (int axis = 0; axis < 3; ++axis) {
      if (const std::vector<float>& channel = clip.tracks[b].position[axis]; !channel.empty()) {
        const auto [low, high] = std::minmax_element(channel.begin() + calibration.first_row.value,
                                                     channel.begin() + calibration.end_row);
        extent[axis] = *high - *low;
      }
    }
    count += extent.norm() > limit ? 1 : 0;
    worst = std::max(worst, {extent.norm(), b});
  }
  if (count == 0) {
    return std::nullopt;
  }
  return fmt::format(
      "{}: the translation of \"{}\" varies by {:.0f} mm{}, but a ragdoll's joints cannot slide, "
      "so "
      "the mean is used; bake the motion into rotations if that matters",
      clip.path, excerpt(clip.bones[worst.second].name),
      1000 * worst.first * calibration.metres_per_unit.value,
      count > 1 ? fmt::format(", and that of {} by less", counted(count - 1, "other bone")) : "");
}

}  // namespace tumble
