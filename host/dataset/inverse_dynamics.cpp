#include "host/dataset/inverse_dynamics.h"

namespace tumble {
namespace {

constexpr const char* kOutsideLoads[] = {"ground", "push", "assist"};

/// A body at the end of a frame. Its angular momentum is about its centre of mass.
struct BodyMomentum {
  Vector origin, com, linear, angular;
};

/// Each body before the first frame and at every frame, as [frame + 1][body].
std::vector<BodyMomentum> body_momenta(const StoredEpisode& episode, const Ragdoll& ragdoll,
                                       const std::vector<Pose>& poses) {
  const std::size_t bodies = ragdoll.bodies.size();
  const std::vector<Vector> velocities = episode.vectors("body_vel");
  const std::vector<Vector> angular_velocities = episode.vectors("body_ang_vel");
  const std::vector<Matrix> inertias = episode.inertias();
  std::vector<BodyMomentum> all(bodies + velocities.size());
  for (std::size_t i = 0; i < velocities.size(); ++i) {
    const Body& body = ragdoll.bodies[i % bodies];
    const auto& [origin, rotation] = poses[i / bodies][i % bodies];
    const Vector& omega = angular_velocities[i];
    const Vector arm = rotation * body.com;
    all[bodies + i] = {origin, origin + arm, body.mass * (velocities[i] + omega.cross(arm)),
                       rotation * (inertias[i % bodies] * (rotation.conjugate() * omega))};
  }
  // The start is not stored, so it is extrapolated from the first two frames.
  for (std::size_t b = 0; b < bodies; ++b) {
    const BodyMomentum& first = all[bodies + b];
    const BodyMomentum& second = poses.size() > 1 ? all[2 * bodies + b] : first;
    all[b] = {2 * first.origin - second.origin, 2 * first.com - second.com,
              2 * first.linear - second.linear, 2 * first.angular - second.angular};
  }
  return all;
}

std::vector<Vector> summed_loads(const StoredEpisode& episode, const std::string& suffix,
                                 std::size_t count) {
  std::vector<Vector> sums(count, Vector::Zero());
  for (const char* source : kOutsideLoads) {
    const std::vector<Vector> loads = episode.vectors(source + suffix);
    for (std::size_t i = 0; i < count; ++i) {
      sums[i] += loads[i];
    }
  }
  return sums;
}

}  // namespace

std::vector<std::string> inverse_dynamics_fields() {
  std::vector<std::string> fields{"body_pos", "body_quat", "body_vel", "body_ang_vel"};
  for (const std::string source : kOutsideLoads) {
    fields.insert(fields.end(), {source + "_force", source + "_torque"});
  }
  return fields;
}

std::vector<Vector> inverse_dynamics(const StoredEpisode& episode, const std::vector<Pose>& poses) {
  if (poses.empty()) {
    return {};
  }
  const Ragdoll ragdoll = episode.ragdoll();
  const std::size_t bodies = ragdoll.bodies.size();
  const std::vector<BodyMomentum> momenta = body_momenta(episode, ragdoll, poses);
  const std::vector<Vector> outside_forces = summed_loads(episode, "_force", bodies * poses.size());
  const std::vector<Vector> outside_torques =
      summed_loads(episode, "_torque", bodies * poses.size());
  const Vector gravity = episode.gravity();
  const double fps = episode.fps();
  // A step's loads act at the pose in which it starts, so on average half a step before the middle
  // of the frame.
  const double acting = 0.5 - 0.5 * fps / episode.file().number_attribute("step_rate");

  // What each body's joint must supply to it and to all below it. Torques are about the world's
  // origin until the body's turn comes, since children come before their parent.
  std::vector<Vector> forces(outside_forces.size(), Vector::Zero());
  std::vector<Vector> torques(outside_forces.size(), Vector::Zero());
  for (std::size_t i = forces.size(); i-- > 0;) {
    const Body& body = ragdoll.bodies[i % bodies];
    if (body.parent < 0) {
      torques[i].setZero();
      continue;
    }
    const BodyMomentum& before = momenta[i];
    const BodyMomentum& after = momenta[bodies + i];
    const Vector weight = body.mass * gravity;
    const Vector angular_change = after.angular + after.com.cross(after.linear) - before.angular -
                                  before.com.cross(before.linear);
    forces[i] += (after.linear - before.linear) * fps - weight - outside_forces[i];
    torques[i] += angular_change * fps -
                  (before.com + acting * (after.com - before.com)).cross(weight) -
                  outside_torques[i] - after.origin.cross(outside_forces[i]);
    const std::size_t parent = i - i % bodies + body.parent;
    forces[parent] += forces[i];
    torques[parent] += torques[i];
    torques[i] -= (before.origin + acting * (after.origin - before.origin)).cross(forces[i]);
  }
  return torques;
}

}  // namespace tumble
