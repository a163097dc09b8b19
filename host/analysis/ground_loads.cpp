#include "host/analysis/ground_loads.h"

#include <algorithm>
#include <cmath>

#include "host/analysis/inverse_dynamics.h"
#include "host/analysis/load_solver.h"
#include "host/motion/smoothing.h"

namespace tumble {
namespace {

constexpr double kStep = GroundLoads::kInterval;
/// A clip's smoothing flattens its accelerations within this many seconds of its ends.
constexpr double kEndTime = 0.035;
constexpr double kForceSmoothing = 0.01;   // s
constexpr double kMomentSmoothing = 0.02;  // s

constexpr double kFloorReach = 0.05;  // m; a body that is higher is in flight, or on something
// A point surely may bear load below the first height, and surely may not above the second.
constexpr double kTouchingHeight = 0.004;
constexpr double kClearHeight = 0.022;
// A foot or hand that stands still is often captured above the floor, so it is believed a little.
constexpr double kHoverHeight = 0.06;
constexpr double kHoverSpeed = 0.4;
constexpr double kHoverBelief = 0.3;
constexpr double kMinBelief = 0.01;

/// The weight of each point's squared force, over the squared belief that it touches.
constexpr double kLoadWeight = 0.015;
/// A long clip is solved this many keys at a time, which bounds the memory and changes no bit.
constexpr int kKeysAtOnce = 1 << 15;

/// The force and the moment at each key, in body weights and about the centre of mass.
struct NeededLoads {
  std::vector<Vector> forces, moments;
};

NeededLoads needed_loads(const Ragdoll& ragdoll, const Trajectory& motion) {
  const double weight = ragdoll.mass() * kEarthGravity;
  const double end = std::min(kEndTime, motion.duration() / 2);
  const std::size_t count = static_cast<std::size_t>(motion.duration() / kStep) + 2;
  std::vector<Vector> forces, moments;
  for (std::size_t k = 0; k < count; ++k) {
    const double time = std::clamp(static_cast<double>(k) * kStep, end, motion.duration() - end);
    const PoseWindow window(ragdoll, motion, time, kStep);
    const Vector centre = centre_of_mass(ragdoll, window.now);
    const std::vector<Wrench> wrenches = inertial_wrenches(ragdoll, window, kEarthGravity);
    Wrench whole;
    for (std::size_t b = 0; b < wrenches.size(); ++b) {
      whole.add(wrenches[b].force, window.now[b].position - centre);
      whole.torque += wrenches[b].torque;
    }
    forces.emplace_back(whole.force / weight);
    moments.emplace_back(whole.torque / weight);
  }
  return {smoothed(forces, kForceSmoothing / kStep), smoothed(moments, kMomentSmoothing / kStep)};
}

/// The speed above which a point bears no load. The faster the body travels, the more a planted
/// foot seems to slide in a capture, and the shorter its stance is beside the smoothing.
double sliding_speed(double travel) { return 0.2 + 0.3 * travel + 0.2 * travel * travel; }

std::vector<LoadContact> find_contacts(const Ragdoll& ragdoll,
                                       const std::vector<FloorPoint>& points,
                                       const PoseWindow& window, const Scene& scene, double floor) {
  const auto& [step, before, now, after] = window;
  const Vector centre = centre_of_mass(ragdoll, now);
  const double sliding =
      sliding_speed((after[0].position - before[0].position).norm() / (2 * step));
  std::vector<double> lowest(now.size(), HUGE_VAL);  // of each end of a limb
  for (const FloorPoint& point : points) {
    lowest[point.body] = std::min(lowest[point.body], scene.height(point, now));
  }
  for (std::size_t b = 1; b < now.size(); ++b) {
    lowest[ragdoll.bodies[b].parent] = -HUGE_VAL;
  }
  std::vector<LoadContact> contacts;
  for (int p = 0; p < std::ssize(points); ++p) {
    const FloorPoint& point = points[p];
    const Vector place = point.place(now);
    const double gap = scene.height(point, now);
    const double level = place.z() - gap;
    const double height = gap - floor;
    const double speed = (point.place(after) - point.place(before)).norm() / (2 * step);
    const double touches = (1 - ramp(height, kTouchingHeight, kClearHeight)) *
                           (1 - ramp(speed, 0.3 * sliding, sliding));
    const double hovers = (1 - ramp(height, kHoverHeight / 2, kHoverHeight)) *
                          (1 - ramp(speed, kHoverSpeed / 4, kHoverSpeed)) *
                          (1 - ramp(gap - lowest[point.body], 0, kTouchingHeight));
    if (const double belief = std::max(touches, kHoverBelief * hovers); belief > kMinBelief) {
      contacts.push_back({p, point.body, Vector(place.x(), place.y(), level + floor) - centre,
                          kLoadWeight / (belief * belief), level});
    }
  }
  return contacts;
}

}  // namespace

std::vector<PointLoad> GroundLoads::at(double time) const {
  const double place = std::clamp(time / kStep, 0.0, static_cast<double>(keys.size() - 1));
  const std::size_t first = std::min(static_cast<std::size_t>(place), keys.size() - 2);
  std::vector<PointLoad> loads;
  for (const std::size_t key : {first, first + 1}) {
    for (const PointLoad& load : keys[key]) {
      loads.push_back(
          {load.point, load.force * (1 - std::abs(place - static_cast<double>(key))), load.level});
    }
  }
  return loads;
}

std::vector<double> floor_heights(const Ragdoll& ragdoll, const Trajectory& motion,
                                  const Scene& scene) {
  std::vector<double> lows, weights;
  const std::vector<FloorPoint> points = floor_points(ragdoll);
  for (int key = 0; key < motion.keys(); ++key) {
    const Pose pose = pose_at_key(ragdoll, motion, key);
    lows.push_back(lowest_point(ragdoll, pose));
    for (std::size_t p = 0; p < points.size() && !scene.obstacles.empty(); ++p) {
      lows.back() = std::min(lows.back(), scene.height(points[p], pose));
    }
    weights.push_back(1 - ramp(lows.back(), 0, kFloorReach));
  }
  return weighted_means(lows, weights, kFloorTime / motion.frame_time());
}

GroundLoads estimate_ground_loads(const Ragdoll& ragdoll, const Trajectory& motion,
                                  const Scene& scene) {
  const NeededLoads needed = needed_loads(ragdoll, motion);
  const std::vector<FloorPoint> points = floor_points(ragdoll);
  const std::vector<double> floor = floor_heights(ragdoll, motion, scene);
  const auto key_at = [&](int k) -> LoadKey {
    const double time = k * kStep;
    const auto key =
        std::min(static_cast<std::size_t>(time / motion.frame_time()), floor.size() - 1);
    return {needed.forces[k], needed.moments[k],
            find_contacts(ragdoll, points, {ragdoll, motion, time, kStep}, scene, floor[key])};
  };
  const int count = static_cast<int>(needed.forces.size());
  GroundLoads loads;
  loads.keys.resize(count);
  for (int first = 0; first < count; first += kKeysAtOnce) {
    const int end = std::min(first + kKeysAtOnce, count);
    const int from = std::max(first - kLoadReach, 0);
    std::vector<LoadKey> keys;
    for (int k = from; k < std::min(end + kLoadReach, count); ++k) {
      keys.push_back(key_at(k));
    }
    solve_loads(keys, ragdoll.bodies.size());
    for (int k = first; k < end; ++k) {
      for (const LoadContact& contact : keys[k - from].contacts) {
        if (contact.force.z() > 0) {
          loads.keys[k].push_back({contact.point, contact.force, contact.level});
        }
      }
    }
  }
  return loads;
}

}  // namespace tumble
