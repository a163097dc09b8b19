#include "host/motion/calibration.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tumble {
namespace {

constexpr int kLongestLeadIn = 10;  // rows

/// The mean distance that the bones move from each row to the next.
std::vector<double> first_strides(const Clip& clip, PositionRule rule, int most) {
  std::vector<double> strides;
  Pose before = pose_at(clip, rule, 0);
  for (int row = 1; row < std::min(clip.rows, most + 1); ++row) {
    Pose pose = pose_at(clip, rule, row);
    double sum = 0;
    for (std::size_t b = 0; b < pose.size(); ++b) {
      sum += (pose[b].position - before[b].position).norm();
    }
    strides.push_back(sum / static_cast<double>(pose.size()));
    before = std::move(pose);
  }
  return strides;
}

}  // namespace

Rotation Calibration::turn() const {
  return frame_from(2, up.value.direction(), 0, Vector::Unit((up.value.index + 1) % 3)).conjugate();
}

Vector Calibration::shift() const {
  return {-centre.x(), -centre.y(), -floor.value * metres_per_unit.value};
}

Eigen::Matrix4d Calibration::to_world() const {
  Eigen::Matrix4d matrix = Eigen::Matrix4d::Identity();
  const Matrix axes = turn().toRotationMatrix().array().round() + 0.0;
  matrix.topLeftCorner<3, 3>() = axes * metres_per_unit.value;
  matrix.topRightCorner<3, 1>() = shift();
  return matrix;
}

Guess<PositionRule> guess_position_rule(const Clip& clip) {
  // Channels that hold a whole translation are about as long as OFFSET. Those that add are short.
  int whole = 0;
  int small = 0;
  for (int b = 1; b < std::ssize(clip.bones); ++b) {
    const Vector offset(clip.bones[b].offset.data());
    const Vector replaced = local_translation(clip, PositionRule::kReplace, b, clip.rows / 2);
    const Vector added = local_translation(clip, PositionRule::kAdd, b, clip.rows / 2);
    if (replaced != added) {
      const double length = offset.norm();
      ++(std::abs(added.norm() - length) < std::abs(replaced.norm() - length) ? small : whole);
    }
  }
  if (small > whole) {
    return {PositionRule::kAdd,
            fmt::format("{} of {} bones keep their length only so", small, small + whole)};
  }
  return {PositionRule::kReplace,
          whole == 0 ? "no bone below the root has both an OFFSET and position channels"
                     : fmt::format("{} of {} bones keep their length so", whole, small + whole)};
}

Guess<int> guess_first_row(const Clip& clip, PositionRule rule, double size, bool starts_in_rest) {
  const std::vector<double> strides = first_strides(clip, rule, 4 * kLongestLeadIn);
  const int count = static_cast<int>(strides.size());
  int jump = 0;  // the pose may be held for a few rows first
  while (jump < std::min(count, kLongestLeadIn) && strides[jump] < 1e-4 * size) {
    ++jump;
  }
  const Guess<int> none{0, "the motion starts without a jump"};
  if (jump == count || strides[jump] < 0.08 * size) {
    return none;
  }
  // What the motion is like once any blend is over. A short clip has less to go by.
  const int settled = std::min(jump + kLongestLeadIn, (jump + 1 + count) / 2);
  const std::vector<double> later(strides.begin() + std::max(settled, jump + 1), strides.end());
  const double usual = later.empty() ? 0 : quantile(later, 0.5);
  const bool is_lone = jump + 1 < count && strides[jump] > 6 * strides[jump + 1];
  if (strides[jump] < 4 * usual || !(starts_in_rest || is_lone)) {
    return none;
  }
  int first = jump + 1;
  for (int row = first; starts_in_rest && row < settled; ++row) {
    if (strides[row] > std::max(2 * usual, 0.04 * strides[jump])) {
      first = row + 1;
    }
  }
  return {first, first == jump + 1
                     ? "the file opens with an inserted pose, from which the motion jumps"
                     : "the file opens with an inserted pose, and blends out of it"};
}

Guess<double> guess_unit(double length, double typical_metres, double tolerance,
                         const std::string& what) {
  struct Unit {
    double metres;
    const char* name;
  };
  static constexpr Unit kUnits[] = {
      {1, "metres"},      {0.3048, "feet"},      {0.1, "decimetres"},   {0.056444, "CMU's unit"},
      {0.0254, "inches"}, {0.01, "centimetres"}, {0.001, "millimetres"}};
  const auto miss = [&](const Unit& unit) {
    // Feet are rare, so they must fit well.
    return std::abs(std::log(length * unit.metres / typical_metres)) *
           (unit.metres == 0.3048 ? 2 : 1);
  };
  const Unit& best = *std::ranges::min_element(kUnits, {}, miss);
  if (miss(best) <= std::log(tolerance)) {
    return {best.metres,
            fmt::format("in {}, {} is {:.2f} m", best.name, what, length * best.metres)};
  }
  return {typical_metres / length,
          fmt::format("no usual unit fits, so {} is made {:.2f} m", what, typical_metres)};
}

double lowest_cluster(const std::vector<double>& heights, double band) {
  const double top = quantile(heights, 0.1) + band;
  std::vector<double> low;
  std::ranges::copy_if(heights, std::back_inserter(low), [&](double h) { return h <= top; });
  return quantile(std::move(low), 0.5);
}

}  // namespace tumble
