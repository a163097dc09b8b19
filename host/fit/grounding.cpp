#include "host/fit/grounding.h"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/analysis/contacts.h"
#include "host/motion/smoothing.h"

namespace tumble {
namespace {

// In seconds, of the filter on the corrections. Their accelerations show in planned torques, so
// with loads it is longer.
constexpr double kBendingTime = 0.02;
constexpr double kLoadedBendingTime = 0.03;
// In body weights: a point bears load above the first, and is planted firmly above the second.
constexpr double kMinLoad = 0.01;
constexpr double kFirmLoad = 0.1;
/// The share of its gap that a firmly loaded point closes. The points of a foot disagree a little,
/// and the last must not undo the others.
constexpr double kLoadedShare = 0.7;
/// The clearance fades out within about this many seconds of a load, so as not to delay a landing.
constexpr double kLandingTime = 0.05;
/// A body that is given the torques to bear its loads does not sag, and needs less clearance.
constexpr double kLoadedClearanceShare = 0.4;
// A point stands below the first speed, and sweeps along above the second, in m/s.
constexpr double kStandingSpeed = 0.1;
constexpr double kSweepingSpeed = 0.6;
// Compliances, relative to a joint's 1. A translation's is in m², like the square of a lever.
constexpr double kRootCompliance = 0.002;  // the root rising
constexpr double kSlipCompliance = 0.02;   // the point moving sideways
constexpr double kEndCompliance = 10;      // a limb's last joint, which disturbs no other body

/// Where a floor point should be at one key.
struct Goal {
  double lowest = 0;
  double planted = 0;  // the height that it is drawn toward
  double share = 0;    // of the way there
};

/// The correction of one key: a lift of the root, and each joint's rotation in its parent's frame.
struct Bend {
  double lift = 0;
  std::vector<Vector> correction;
};

class KeyBender {
 public:
  KeyBender(const Ragdoll& ragdoll, const std::vector<FloorPoint>& points, const Scene& scene)
      : ragdoll_(ragdoll),
        points_(points),
        scene_(scene),
        compliance_(ragdoll.bodies.size(), kEndCompliance) {
    for (const Body& body : ragdoll.bodies) {
      if (body.parent >= 0) {
        compliance_[body.parent] = 1;
      }
    }
  }

  Bend bend(const Vector& root, std::vector<Rotation> local, const std::vector<Goal>& goals) const {
    constexpr int kMaxRounds = 8;
    constexpr double kNearEnough = 0.001;
    constexpr double kLongestMove = 0.02;  // m in one round, since the steps are linear
    Bend bend{0, std::vector(local.size(), Vector(Vector::Zero()))};
    plant(root, goals, local, bend);
    for (int round = 0; round < kMaxRounds; ++round) {
      const Pose pose = pose_bodies(ragdoll_, root + Vector(0, 0, bend.lift), local);
      std::size_t worst = 0;
      double deficit = 0;
      for (std::size_t p = 0; p < points_.size(); ++p) {
        if (const double lack = goals[p].lowest - scene_.height(points_[p], pose); lack > deficit) {
          worst = p;
          deficit = lack;
        }
      }
      if (deficit < kNearEnough) {
        break;
      }
      raise(pose, points_[worst], std::min(deficit, kLongestMove), local, bend);
    }
    return bend;
  }

 private:
  void plant(const Vector& root, const std::vector<Goal>& goals, std::vector<Rotation>& local,
             Bend& bend) const {
    for (std::size_t p = 0; p < points_.size(); ++p) {
      if (const Goal& goal = goals[p]; goal.share > 0) {
        const Pose pose = pose_bodies(ragdoll_, root + Vector(0, 0, bend.lift), local);
        raise(pose, points_[p], goal.share * (goal.planted - scene_.height(points_[p], pose)),
              local, bend);
      }
    }
  }

  /// A joint's rotation per unit torque: about any axis for a ball, and about its own for a hinge.
  Matrix freedom(const Pose& pose, int b) const {
    const Body& body = ragdoll_.bodies[b];
    if (body.joint != Joint::kHinge) {
      return Matrix::Identity() * (body.joint == Joint::kFixed ? 0 : compliance_[b]);
    }
    const Vector axis = pose[b].rotation * body.child_frame * Vector::UnitZ();
    return axis * axis.transpose() * compliance_[b];
  }

  /// One step of damped least squares, over the joints from the point's body up to the root. The
  /// root rises where a straight limb cannot give way.
  void raise(const Pose& pose, const FloorPoint& point, double by, std::vector<Rotation>& local,
             Bend& bend) const {
    const Vector at = point.place(pose);
    Matrix compliance = Vector(kSlipCompliance, kSlipCompliance, kRootCompliance).asDiagonal();
    for (int b = point.body; b != 0; b = ragdoll_.bodies[b].parent) {
      const Vector arm = at - pose[b].position;
      const Matrix lever = Matrix::Identity().colwise().cross(-arm);
      compliance += lever.transpose() * freedom(pose, b) * lever;
    }
    const Vector force = compliance.inverse().col(2) * by;
    bend.lift += kRootCompliance * force.z();
    for (int b = point.body; b != 0; b = ragdoll_.bodies[b].parent) {
      const Vector correction = pose[ragdoll_.bodies[b].parent].rotation.conjugate() *
                                (freedom(pose, b) * (at - pose[b].position).cross(force));
      bend.correction[b] += correction;
      local[b] = from_rotation_vector(correction) * local[b];
    }
  }

  const Ragdoll& ragdoll_;
  const std::vector<FloorPoint>& points_;
  const Scene& scene_;
  std::vector<double> compliance_;
};

/// For each point at a key: 0 if it stands still, up to 1 if it moves fast along the floor.
std::vector<double> sweeping_at(const SampledMotion& keys, int key) {
  std::vector<double> sweeping(keys.points().size());
  for (int p = 0; p < std::ssize(sweeping); ++p) {
    sweeping[p] = ramp(keys.velocity(key, p).head<2>().norm(), kStandingSpeed, kSweepingSpeed);
  }
  return sweeping;
}

/// Lifts the points that sweep along, and lets down each foot or hand that hovers.
std::vector<Goal> goals_from_contacts(const SampledMotion& keys, const ContactDetector& detector,
                                      int key, double clearance) {
  std::vector<Goal> goals;
  for (const double sweeping : sweeping_at(keys, key)) {
    goals.push_back({clearance * sweeping});
  }
  for (const Contact& contact : detector.at(key)) {
    goals[contact.point].share = contact.height > 0 ? contact.hovering : 0;
  }
  return goals;
}

/// Each point's upward load at a time, in body weights.
std::vector<double> upward_loads(const GroundLoads& loads, double time, std::size_t points) {
  std::vector<double> upward(points, 0);
  for (const PointLoad& load : loads.at(time)) {
    upward[load.point] += load.force.z();
  }
  return upward;
}

/// [body][key]: from 0 for a body that swings freely to 1 for one that is loaded, or soon will be.
std::vector<std::vector<double>> bearing_bodies(const Ragdoll& ragdoll, const Trajectory& motion,
                                                const GroundLoads& loads) {
  const std::vector<FloorPoint> points = floor_points(ragdoll);
  std::vector bearing(ragdoll.bodies.size(), std::vector(motion.keys(), 0.0));
  for (int key = 0; key < motion.keys(); ++key) {
    for (const PointLoad& load : loads.at(key * motion.frame_time())) {
      double& bears = bearing[points[load.point].body][key];
      bears = std::min(1.0, bears + load.force.z() / (2 * kFirmLoad));
    }
  }
  for (std::vector<double>& track : bearing) {
    track = smoothed(track, kLandingTime / motion.frame_time());
    // The filter gives a half at the moment of landing, when no clearance may be left.
    std::ranges::transform(track, track.begin(), [](double near) { return ramp(near, 0, 0.4); });
  }
  return bearing;
}

/// Raises each key by its `level`, and bends it toward goals_at(key).
template <class GoalsAt>
Trajectory bent(const Ragdoll& ragdoll, const Trajectory& motion, const Scene& scene,
                const std::vector<double>& level, double bending_time, const GoalsAt& goals_at) {
  const std::size_t bodies = ragdoll.bodies.size();
  const std::vector<FloorPoint> points = floor_points(ragdoll);
  const KeyBender bender(ragdoll, points, scene);
  std::vector<double> lifts;
  std::vector<std::vector<Vector>> corrections(bodies);
  for (int key = 0; key < motion.keys(); ++key) {
    const Bend bend = bender.bend(motion.root(key) + Vector(0, 0, level[key]),
                                  motion.rotations(key), goals_at(key));
    lifts.push_back(level[key] + bend.lift);
    for (std::size_t b = 0; b < bodies; ++b) {
      corrections[b].push_back(bend.correction[b]);
    }
  }

  const double sigma = bending_time / motion.frame_time();
  lifts = smoothed(lifts, sigma);
  for (std::vector<Vector>& track : corrections) {
    track = smoothed(track, sigma);
  }
  Trajectory result(static_cast<int>(bodies), motion.frame_time());
  for (int key = 0; key < motion.keys(); ++key) {
    std::vector<Rotation> local = motion.rotations(key);
    for (std::size_t b = 0; b < bodies; ++b) {
      local[b] = from_rotation_vector(corrections[b][key]) * local[b];
    }
    result.add_key(motion.root(key) + Vector(0, 0, lifts[key]), local);
  }
  return result;
}

}  // namespace

Trajectory grounded(const Ragdoll& ragdoll, const Trajectory& motion, const Scene& scene,
                    double clearance) {
  const SampledMotion keys(ragdoll, motion, 1 / motion.frame_time());
  const ContactDetector detector(keys, scene);
  std::vector<double> level = detector.floor();
  std::ranges::transform(level, level.begin(), std::negate());
  return bent(ragdoll, motion, scene, level, kBendingTime,
              [&](int key) { return goals_from_contacts(keys, detector, key, clearance); });
}

Trajectory grounded(const Ragdoll& ragdoll, const Trajectory& motion, const Scene& scene,
                    double clearance, const GroundLoads& loads) {
  const SampledMotion keys(ragdoll, motion, 1 / motion.frame_time());
  const std::vector<FloorPoint>& points = keys.points();
  const double weight = ragdoll.mass() * kEarthGravity;
  const auto pressed_height = [&](std::size_t p, double load) {
    return ragdoll.bodies[points[p].body].padding.thickness_under(load * weight) -
           points[p].standoff;
  };

  // The level at which, on average, the loaded points are at their heights.
  std::vector<double> gaps, totals;
  for (int key = 0; key < motion.keys(); ++key) {
    const Pose& pose = keys.pose(key);
    const std::vector<double> up = upward_loads(loads, key * motion.frame_time(), points.size());
    double sum = 0;
    for (std::size_t p = 0; p < points.size(); ++p) {
      sum += up[p] * (pressed_height(p, up[p]) - scene.height(points[p], pose));
    }
    totals.push_back(std::accumulate(up.begin(), up.end(), 0.0));
    gaps.push_back(totals.back() > 0 ? sum / totals.back() : 0);
  }
  const std::vector<double> level =
      running_floor(gaps, totals, thresholds::kFloorTime * keys.rate());

  const std::vector<std::vector<double>> bearing = bearing_bodies(ragdoll, motion, loads);
  return bent(ragdoll, motion, scene, level, kLoadedBendingTime, [&](int key) {
    const std::vector<double> up = upward_loads(loads, key * motion.frame_time(), points.size());
    const std::vector<double> sweeping = sweeping_at(keys, key);
    std::vector<Goal> goals;
    for (std::size_t p = 0; p < points.size(); ++p) {
      const double height = pressed_height(p, up[p]);
      goals.push_back(up[p] < kMinLoad
                          ? Goal{height + kLoadedClearanceShare * clearance * sweeping[p] *
                                              (1 - bearing[points[p].body][key])}
                          : Goal{-HUGE_VAL, height, kLoadedShare * ramp(up[p], 0, kFirmLoad)});
    }
    return goals;
  });
}

}  // namespace tumble
