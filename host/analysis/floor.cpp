#include "host/analysis/floor.h"

#include <algorithm>
#include <functional>

#include "host/motion/smoothing.h"

namespace tumble {

double top_of_floor(const std::vector<double>& heights, double band, double outliers) {
  return quantile(heights, outliers) + band;
}

double floor_level(std::vector<double> heights, double band, double outliers) {
  const double top = top_of_floor(heights, band, outliers);
  std::erase_if(heights, [&](double height) { return height > top; });
  return quantile(std::move(heights), 0.5);
}

std::vector<double> lowest_heights(const SampledMotion& motion, const Scene& scene,
                                   const std::vector<double>& slack) {
  std::vector<double> lowest(motion.count(), HUGE_VAL);
  for (int k = 0; k < motion.count(); ++k) {
    const Pose& pose = motion.pose(k);
    for (std::size_t p = 0; p < motion.points().size(); ++p) {
      lowest[k] = std::min(lowest[k],
                           scene.height(motion.points()[p], pose) + (slack.empty() ? 0 : slack[p]));
    }
  }
  return lowest;
}

std::vector<double> running_floor(std::vector<double> heights, const std::vector<double>& weights,
                                  double sigma, double nominal_weight) {
  std::ranges::transform(heights, weights, heights.begin(), std::multiplies());
  heights = smoothed(heights, sigma);
  std::ranges::transform(
      heights, smoothed(weights, sigma), heights.begin(),
      [&](double sum, double weight) { return sum / (weight + nominal_weight); });
  return heights;
}

std::vector<double> floor_profile(const SampledMotion& motion, const Scene& scene) {
  const std::vector<double> lowest = lowest_heights(motion, scene);
  std::vector<double> weights;
  std::ranges::transform(lowest, std::back_inserter(weights),
                         SoftLimit{0, thresholds::kFloorUnevenness});
  return running_floor(lowest, weights, thresholds::kFloorTime * motion.rate());
}

}  // namespace tumble
