// The one low-pass filter.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace tumble {

/// What the filter takes the values beyond each end to be.
enum class Ends {
  kHeld,       // the end value
  kContinued,  // the mirror image through the end value, so that a steady slope is unchanged
  kLeftOut,    // none, which keeps the noise of the end value from counting many times
};

/// A Gaussian filter, cut off at three standard deviations. `sigma` is in samples.
template <class T>
std::vector<T> smoothed(const std::vector<T>& values, double sigma, Ends ends = Ends::kHeld) {
  const int last = static_cast<int>(values.size()) - 1;
  const int radius = std::min(static_cast<int>(3 * sigma), last);
  std::vector<T> sums = values;
  std::vector<double> left_out(values.size(), 0);
  double total = 1;
  for (int offset = 1; offset <= radius; ++offset) {
    const double weight = std::exp(-0.5 * std::pow(offset / sigma, 2));
    total += 2 * weight;
    for (int k = offset; k <= last; ++k) {
      sums[k] += weight * values[k - offset];
    }
    for (int k = 0; k + offset <= last; ++k) {
      sums[k] += weight * values[k + offset];
    }
    // The sample at `k` reaches past `end`, to the mirror image of the one at `mirrored`.
    const auto add_beyond = [&](int k, int end, int mirrored) {
      if (ends == Ends::kLeftOut) {
        left_out[k] += weight;
      } else {
        sums[k] +=
            weight * (ends == Ends::kHeld ? values[end] : T(2 * values[end] - values[mirrored]));
      }
    };
    for (int k = 0; k < offset; ++k) {
      add_beyond(k, 0, offset - k);
      add_beyond(last - k, last, last - offset + k);
    }
  }
  for (int k = 0; k <= last; ++k) {
    sums[k] /= total - left_out[k];
  }
  return sums;
}

}  // namespace tumble
