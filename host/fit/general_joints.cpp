#include <algorithm>
#include <cmath>

#include "host/fit/general.h"
#include "host/model/joint_range.h"

namespace tumble::general {
namespace {

// A joint's range before the motion widens it.
constexpr double kMinSwing = 30 * kDegree;
/// A skinned rig is often large and heavy. With this range its legs fold, and do not topple it.
constexpr double kMinLimbSwing = 50 * kDegree;
constexpr double kMinTwist = 15 * kDegree;
constexpr double kMotorFrequency = 25;      // rad/s, of a limb that swings free
constexpr double kMotorAcceleration = 150;  // rad/s², that limb's greatest acceleration
constexpr double kSag = 0.15;               // rad, a joint's deflection under its greatest load
constexpr double kMotorDampingTime = 0.05;  // kd/kp, s
constexpr double kTorqueReserve = 1.5;      // the cap, over that greatest load
constexpr int kMeasuredPoses = 48;

/// The middle of the box around the joint's rotations, as seen from their mean.
Rotation middle_rotation(const Trajectory& motion, int b) {
  const Rotation mean = mean_rotation(motion, b);
  Eigen::AlignedBox3d box;
  for (int key = 0; key < motion.keys(); ++key) {
    box.extend(to_rotation_vector(mean.conjugate() * motion.rotation(key, b)));
  }
  return mean * from_rotation_vector(box.center());
}

/// The load on a joint from all the bodies below it.
struct JointLoad {
  double mass = 0, inertia = 0, lever = 0;
  bool stands = false;  // whether any of them touches the floor, and so may carry the rest
};

std::vector<JointLoad> find_joint_loads(const Ragdoll& ragdoll, const std::vector<Pose>& poses,
                                        double floor) {
  std::vector<JointLoad> loads(ragdoll.bodies.size());
  const double share = 1 / static_cast<double>(poses.size());
  for (const Pose& pose : poses) {
    for (int b = 1; b < std::ssize(pose); ++b) {
      const Body& body = ragdoll.bodies[b];
      const Vector com = pose[b].position + pose[b].rotation * body.com;
      for (int joint = b; joint > 0; joint = ragdoll.bodies[joint].parent) {
        const double arm = (com - pose[joint].position).norm();
        loads[joint].mass += share * body.mass;
        loads[joint].inertia += share * (body.mass * arm * arm + body.inertia.trace() / 2);
      }
    }
    for (const Shape& shape : ragdoll.shapes) {
      const Placement& at = pose[shape.body];
      for (int joint = shape.body; joint > 0; joint = ragdoll.bodies[joint].parent) {
        const double arm =
            (at.position + at.rotation * shape.position - pose[joint].position).norm();
        loads[joint].lever = std::max(loads[joint].lever, arm + shape.size.sum());
        loads[joint].stands |= lowest_point(shape, at) < floor + as_capsule(shape).size[0];
      }
    }
  }
  return loads;
}

void exclude_overlaps(Ragdoll& ragdoll, const std::vector<Pose>& poses) {
  const std::vector<Shape>& shapes = ragdoll.shapes;
  for (std::size_t j = 0; j < shapes.size(); ++j) {
    for (std::size_t i = 0; i < j; ++i) {
      const Shape& a = shapes[i];
      const Shape& b = shapes[j];
      const auto overlaps = [&](const Pose& pose) {
        return gap_between(a, pose[a.body], b, pose[b.body]) < 0.1 * std::min(a.size[0], b.size[0]);
      };
      if (10 * std::ranges::count_if(poses, overlaps) > std::ssize(poses) &&
          ragdoll.collides(a.body, b.body)) {
        ragdoll.excluded.push_back({a.body, b.body});
      }
    }
  }
}

}  // namespace

void fit_joints(Ragdoll& ragdoll, const Trajectory& motion, double floor, bool is_skinned) {
  std::vector<Pose> poses;
  const long long count = std::min(kMeasuredPoses, motion.keys());
  poses.reserve(count);
  for (long long i = 0; i < count; ++i) {
    poses.push_back(pose_at_key(ragdoll, motion, static_cast<int>(i * motion.keys() / count)));
  }
  const std::vector<JointLoad> loads = find_joint_loads(ragdoll, poses, floor);
  const double mass = ragdoll.mass();
  // A skinned rig has one shape for each body.
  const auto is_box = [&](int b) { return ragdoll.shapes[b].type == ShapeType::kBox; };
  for (int b = 1; b < std::ssize(ragdoll.bodies); ++b) {
    Body& body = ragdoll.bodies[b];
    const JointLoad& load = loads[b];
    body.parent_frame = middle_rotation(motion, b) * body.child_frame;
    body.swing_limit.fill(is_skinned && !(is_box(b) && is_box(body.parent)) ? kMinLimbSwing
                                                                            : kMinSwing);
    body.twist_limit = {-kMinTwist, kMinTwist};
    const double held =
        kEarthGravity * load.lever * (load.stands ? std::max(load.mass, mass / 2) : load.mass);
    body.kp = std::max(held / kSag, load.inertia * kMotorFrequency * kMotorFrequency);
    body.kd = kMotorDampingTime * body.kp;
    body.torque_cap = std::max(kTorqueReserve * held, load.inertia * kMotorAcceleration);
    // A fixed share of what would damp the limb critically as a pendulum.
    body.damping = 0.25 * std::sqrt(load.inertia * load.mass * kEarthGravity * load.lever);
  }
  exclude_overlaps(ragdoll, poses);
}

}  // namespace tumble::general
