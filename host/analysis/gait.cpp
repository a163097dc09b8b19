#include "host/analysis/gait.h"

#include <cmath>

#include "host/analysis/inverse_dynamics.h"
#include "host/model/humanoid.h"

namespace tumble {
namespace {

constexpr double kGaitInterval = 0.01;  // s, between samples
// A foot is down while it is this low, in m, and some point of it is slower than this, in m/s, plus
// this share of the pelvis's speed.
constexpr double kDownHeight = 0.06;
constexpr double kDownSpeed = 0.25;
constexpr double kDownSpeedShare = 0.3;
// A swing lasts this long, in s, and takes the foot this far, in m.
constexpr double kMinSwingTime = 0.15;
constexpr double kMaxSwingTime = 1.2;
constexpr double kMinSwingLength = 0.15;
constexpr double kMaxStanceTime = 1.2;  // s; phases of a longer stand are in this much of it

bool is_foot_down(const BodyPoints& foot, const Scene& scene, const Pose& before, const Pose& now) {
  const double allowed =
      kDownSpeed * kGaitInterval + kDownSpeedShare * (now[0].position - before[0].position).norm();
  return std::ranges::any_of(foot.points, [&](const FloorPoint& point) {
    return (point.place(now) - point.place(before)).norm() < allowed &&
           scene.height(point, now) < kDownHeight;
  });
}

}  // namespace

BodyPoints::BodyPoints(const Ragdoll& ragdoll, int body) : points(floor_points(ragdoll)) {
  first = static_cast<int>(std::ranges::find(points, body, &FloorPoint::body) - points.begin());
  std::erase_if(points, [&](const FloorPoint& point) { return point.body != body; });
}

double BodyPoints::height(const Scene& scene, const Pose& pose) const {
  double lowest = HUGE_VAL;
  for (const FloorPoint& point : points) {
    lowest = std::min(lowest, scene.height(point, pose));
  }
  return lowest;
}

std::vector<Swing> find_swings(const Ragdoll& ragdoll, const Trajectory& motion,
                               const Scene& scene) {
  struct Foot {
    int body;
    BodyPoints sole;
    double last_down = -HUGE_VAL;
    Vector place = Vector::Zero();  // at that time
  };
  std::vector<Foot> feet;
  feet.reserve(2);
  for (const humanoid::Limb& leg : humanoid::kLegs) {
    feet.push_back({leg.end(), BodyPoints(ragdoll, leg.end())});
  }
  std::vector<Swing> swings;
  Pose before = pose_at_time(ragdoll, motion, 0);
  for (int i = 1; i * kGaitInterval <= motion.duration(); ++i) {
    const double time = i * kGaitInterval;
    Pose now = pose_at_time(ragdoll, motion, time);
    for (int side = 0; side < 2; ++side) {
      Foot& foot = feet[side];
      if (!is_foot_down(foot.sole, scene, before, now)) {
        continue;
      }
      const double lasted = time - foot.last_down;
      if (lasted > kMinSwingTime && lasted < kMaxSwingTime &&
          (now[foot.body].position - foot.place).norm() > kMinSwingLength) {
        swings.push_back({side, foot.last_down, time - kGaitInterval});
      }
      foot.last_down = time;
      foot.place = now[foot.body].position;
    }
    before = std::move(now);
  }
  return swings;
}

int swing_side_at(const std::vector<Swing>& swings, double time) {
  const auto next = std::ranges::upper_bound(swings, time, {}, &Swing::land);
  return next != swings.end() ? next->side : swings.empty() ? 0 : 1 - swings.back().side;
}

double time_of_phase(const std::vector<Swing>& swings, const Swing& swing, double phase) {
  if (phase >= kStanceShare) {
    return std::lerp(swing.lift, swing.land, (phase - kStanceShare) / (1 - kStanceShare));
  }
  const auto next =
      std::find_if(std::ranges::upper_bound(swings, swing.land, {}, &Swing::land), swings.end(),
                   [&](const Swing& other) { return other.side == swing.side; });
  const double stance = next != swings.end()
                            ? next->lift - swing.land
                            : (swing.land - swing.lift) * kStanceShare / (1 - kStanceShare);
  return swing.land + std::min(stance, kMaxStanceTime) * phase / kStanceShare;
}

}  // namespace tumble
