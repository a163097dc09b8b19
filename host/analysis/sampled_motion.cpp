#include "host/analysis/sampled_motion.h"

#include <algorithm>
#include <cmath>

namespace tumble {
namespace {

constexpr int kKeptPoses = 2048;
constexpr double kSampleRounding = 1e-6;  // so that a sample at the motion's very end is kept

}  // namespace

SampledMotion::SampledMotion(const Ragdoll& ragdoll, const Trajectory& motion, double rate,
                             double velocity_time)
    : ragdoll_(ragdoll),
      motion_(motion),
      points_(floor_points(ragdoll)),
      rate_(rate),
      count_(static_cast<int>(motion.duration() * rate + kSampleRounding) + 1),
      velocity_span_(
          std::clamp(static_cast<int>(std::lround(velocity_time * rate)), 1, kKeptPoses / 4)),
      kept_(std::min(count_, kKeptPoses), {-1, {}}) {}

const Pose& SampledMotion::pose(int sample) const {
  auto& [number, kept] = kept_[sample % kKeptPoses];
  if (number != sample) {
    kept = pose_at_time(ragdoll_, motion_, sample / rate_);
    number = sample;
  }
  return kept;
}

SampledMotion::Difference SampledMotion::around(int sample) const {
  const int from = std::max(sample - velocity_span_, 0);
  const int to = std::min(sample + velocity_span_, count_ - 1);
  return {pose(from), pose(to), rate_ / std::max(to - from, 1)};
}

Vector SampledMotion::velocity(int sample, int point) const {
  const auto [before, after, per_second] = around(sample);
  return (points_[point].place(after) - points_[point].place(before)) * per_second;
}

Vector SampledMotion::surface_velocity(int sample, int point) const {
  const int body = points_[point].body;
  const Placement& now = pose(sample)[body];
  const Vector own = now.rotation.conjugate() * (place(sample, point) - now.position);
  const auto [before, after, per_second] = around(sample);
  return (after[body].position - before[body].position + after[body].rotation * own -
          before[body].rotation * own) *
         per_second;
}

double SampledMotion::angular_speed(int sample, int body) const {
  const auto [before, after, per_second] = around(sample);
  return after[body].rotation.angularDistance(before[body].rotation) * per_second;
}

double SampledMotion::travel(int sample) const {
  const auto [before, after, per_second] = around(sample);
  return (after[0].position - before[0].position).norm() * per_second;
}

}  // namespace tumble
