#include "host/analysis/inverse_dynamics.h"

namespace tumble {

PoseWindow::PoseWindow(const Ragdoll& ragdoll, const Trajectory& motion, double time,
                       double seconds, double size)
    : step(seconds),
      before(pose_at_time(ragdoll, motion, time - seconds, size)),
      now(pose_at_time(ragdoll, motion, time, size)),
      after(pose_at_time(ragdoll, motion, time + seconds, size)) {}

std::vector<Wrench> inertial_wrenches(const Ragdoll& ragdoll, const PoseWindow& window,
                                      double gravity) {
  const auto& [step, before, now, after] = window;
  std::vector<Wrench> wrenches(now.size());
  for (std::size_t b = 0; b < now.size(); ++b) {
    const Body& body = ragdoll.bodies[b];
    const auto centre = [&](const Pose& pose) -> Vector {
      return pose[b].position + pose[b].rotation * body.com;
    };
    const Rotation& rotation = now[b].rotation;
    const Vector early = to_rotation_vector(before[b].rotation.conjugate() * rotation) / step;
    const Vector late = to_rotation_vector(rotation.conjugate() * after[b].rotation) / step;
    const Vector omega = (early + late) / 2;
    wrenches[b].torque =
        rotation * (body.inertia * (late - early) / step + omega.cross(body.inertia * omega));
    const Vector acceleration = (centre(before) - 2 * centre(now) + centre(after)) / (step * step);
    wrenches[b].add(body.mass * (acceleration + Vector(0, 0, gravity)), rotation * body.com);
  }
  return wrenches;
}

std::vector<Vector> joint_torques(const Ragdoll& ragdoll, const Pose& pose,
                                  std::vector<Wrench> needed) {
  std::vector<Vector> torques(pose.size(), Vector::Zero());
  for (std::size_t b = pose.size() - 1; b > 0; --b) {
    const int parent = ragdoll.bodies[b].parent;
    needed[parent].add(needed[b].force, pose[b].position - pose[parent].position);
    needed[parent].torque += needed[b].torque;
    torques[b] = needed[b].torque;
  }
  return torques;
}

}  // namespace tumble
