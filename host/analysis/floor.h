// The height of the floor: as one level for a whole clip, or as it varies through the clip.
#pragma once

#include "host/analysis/sampled_motion.h"
#include "host/model/scene.h"

namespace tumble {

/// The top of the lowest cluster of heights, which is `band` thick. Flight and stairs lie above it,
/// and the share `outliers` may lie under it. `heights` must not be empty.
double top_of_floor(const std::vector<double>& heights, double band,
                    double outliers = thresholds::kShareUnderFloor);

/// The median of that cluster.
double floor_level(std::vector<double> heights, double band,
                   double outliers = thresholds::kShareUnderFloor);

/// At each sample, the height of the body's lowest point above the floor or a support. Each point's
/// `slack`, if there are any, is added to its height.
std::vector<double> lowest_heights(const SampledMotion& motion, const Scene& scene,
                                   const std::vector<double>& slack = {});

/// A running Gaussian mean of heights, each weighted by how surely it is the floor's. `sigma` is in
/// samples. A height of zero has the weight `nominal_weight` throughout.
std::vector<double> running_floor(std::vector<double> heights, const std::vector<double>& weights,
                                  double sigma,
                                  double nominal_weight = thresholds::kNominalFloorWeight);

/// At each sample, the height at which the body touches down, above the floor or a support. A
/// capture's floor is never quite even.
std::vector<double> floor_profile(const SampledMotion& motion, const Scene& scene);

}  // namespace tumble
