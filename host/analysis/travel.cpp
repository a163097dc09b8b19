#include "host/analysis/travel.h"

#include <algorithm>

#include "host/motion/smoothing.h"

namespace tumble {
namespace {

// Lengths and speeds are in legs.
constexpr double kPlantedHeight = 0.03;
constexpr double kMinBeltSpeed = 0.3;
constexpr double kShortestLoop = 0.4;    // s
constexpr double kSlideInterval = 0.02;  // s, each way from a key
constexpr int kMaxSlideKeys = 256;

// Shares of the keys, of the planted keys, and of the belt's speed.
constexpr double kMinPlantedShare = 0.2;
constexpr double kMinSteadyShare = 0.6;
constexpr double kSteadyError = 0.3;
constexpr double kMaxDrift = 0.3;

constexpr double kContactBand = 0.03;    // m above the lowest point
constexpr double kPathSmoothing = 0.04;  // s

}  // namespace

std::optional<Vector> find_missing_travel(const Ragdoll& ragdoll, const Trajectory& motion,
                                          double floor, double leg) {
  const int span = std::max(1, static_cast<int>(std::lround(kSlideInterval / motion.frame_time())));
  if (motion.duration() < kShortestLoop || motion.keys() <= 2 * span) {
    return std::nullopt;
  }
  const std::vector<FloorPoint> points = floor_points(ragdoll);
  std::vector<double> along_x, along_y;
  double sampled = 0;
  for (int key = span; key + span < motion.keys(); key += 1 + motion.keys() / kMaxSlideKeys) {
    const Pose pose = pose_at_key(ragdoll, motion, key);
    const FloorPoint& lowest =
        *std::ranges::min_element(points, {}, [&](const FloorPoint& p) { return p.height(pose); });
    ++sampled;
    if (lowest.height(pose) < floor + kPlantedHeight * leg) {
      const Vector slide = lowest.place(pose_at_key(ragdoll, motion, key + span)) -
                           lowest.place(pose_at_key(ragdoll, motion, key - span));
      along_x.push_back(slide.x() / (2 * span * motion.frame_time()));
      along_y.push_back(slide.y() / (2 * span * motion.frame_time()));
    }
  }
  const auto planted = static_cast<double>(along_x.size());
  if (planted < kMinPlantedShare * sampled) {
    return std::nullopt;
  }
  const Vector belt(quantile(along_x, 0.5), quantile(along_y, 0.5), 0);
  double steady = 0;
  for (std::size_t i = 0; i < along_x.size(); ++i) {
    steady +=
        (Vector(along_x[i], along_y[i], 0) - belt).norm() < kSteadyError * belt.norm() ? 1 : 0;
  }
  const Vector drift = (motion.root(motion.keys() - 1) - motion.root(0)) / motion.duration();
  const bool is_belt = belt.norm() > kMinBeltSpeed * leg && steady >= kMinSteadyShare * planted &&
                       drift.head<2>().norm() < kMaxDrift * belt.norm();
  return is_belt ? std::optional<Vector>(-belt) : std::nullopt;
}

std::vector<Vector> path_from_contacts(const Ragdoll& ragdoll, const Trajectory& motion,
                                       double floor) {
  const std::vector<FloorPoint> points = floor_points(ragdoll);
  std::vector<Vector> steps;  // the horizontal move to each key, and its whole lift
  Pose before = pose_at_key(ragdoll, motion, 0);
  for (int key = 0; key < motion.keys(); ++key) {
    Pose pose = pose_at_key(ragdoll, motion, key);
    const double lowest = lowest_point(ragdoll, pose);
    Vector slide = Vector::Zero();
    double total = 1e-9;
    for (const FloorPoint& point : points) {
      const double weight = 1 - ramp(point.height(pose), lowest, lowest + kContactBand);
      slide += weight * (point.place(pose) - point.place(before));
      total += weight;
    }
    steps.emplace_back(-slide.x() / total, -slide.y() / total, floor - lowest);
    before = std::move(pose);
  }
  std::vector<Vector> path = smoothed(steps, kPathSmoothing / motion.frame_time());
  for (std::size_t key = 1; key < path.size(); ++key) {
    path[key].head<2>() += path[key - 1].head<2>();
  }
  return path;
}

}  // namespace tumble
