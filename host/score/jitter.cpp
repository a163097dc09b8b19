#include "host/score/jitter.h"

#include <algorithm>

namespace tumble::scoring {
namespace {

/// The sixth difference, which passes noise and little of any smooth motion.
constexpr double kDifference[] = {1, -6, 15, -20, 15, -6, 1};
constexpr double kNoiseGain = 30.4;  // the length of that vector
constexpr int kHalfWidth = 3;
/// A clip that was resampled to a high rate has its jitter at about this one, in Hz.
constexpr double kCoarseRate = 30;

/// Raises each row's jitter to what rows `stride` apart show. Rows near an end take the nearest's.
void add_jitter(const GivenClip& clip, int stride, std::vector<double>& jitter) {
  const int margin = kHalfWidth * stride;
  for (int row = 0; row < clip.rows() && clip.rows() > 2 * margin; ++row) {
    const int middle = std::clamp(row, margin, clip.rows() - 1 - margin);
    double sum = 0;
    for (const Path& path : clip.joints) {
      Vector difference = Vector::Zero();
      for (int i = -kHalfWidth; i <= kHalfWidth; ++i) {
        difference += kDifference[i + kHalfWidth] * path[middle + i * stride];
      }
      sum += difference.norm();
    }
    jitter[row] =
        std::max(jitter[row], sum / (kNoiseGain * static_cast<double>(clip.joints.size())));
  }
}

}  // namespace

std::vector<double> measure_jitter(const GivenClip& clip) {
  std::vector<double> jitter(clip.rows(), 0);
  add_jitter(clip, 1, jitter);
  if (const auto stride = static_cast<int>(1.1 / (kCoarseRate * clip.frame_time())); stride > 1) {
    add_jitter(clip, stride, jitter);
  }
  return jitter;
}

}  // namespace tumble::scoring
