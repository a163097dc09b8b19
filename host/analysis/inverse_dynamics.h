// The forces and torques that a motion takes, by Newton's and Euler's equations.
#pragma once

#include <vector>

#include "host/model/ragdoll.h"
#include "host/motion/trajectory.h"

namespace tumble {

/// A force on a body, and a torque about its origin, in world axes.
struct Wrench {
  Vector force = Vector::Zero();
  Vector torque = Vector::Zero();

  /// Adds a force that acts at `arm` from the origin.
  void add(const Vector& added, const Vector& arm) {
    force += added;
    torque += arm.cross(added);
  }
};

/// Three poses, `step` seconds apart, for central differences.
struct PoseWindow {
  double step;
  Pose before, now, after;

  PoseWindow(const Ragdoll& ragdoll, const Trajectory& motion, double time, double seconds,
             double size = 1);
};

/// For each body, the sum of everything but gravity that must act on it.
std::vector<Wrench> inertial_wrenches(const Ragdoll& ragdoll, const PoseWindow& window,
                                      double gravity);

/// For each body, the torque about its joint that its parent must exert, in world axes. `needed` is
/// from `inertial_wrenches`, less what the floor provides.
std::vector<Vector> joint_torques(const Ragdoll& ragdoll, const Pose& pose,
                                  std::vector<Wrench> needed);

}  // namespace tumble
