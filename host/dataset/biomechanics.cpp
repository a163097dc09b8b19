#include "host/dataset/biomechanics.h"

#include <algorithm>

#include "host/dataset/array_names.h"
#include "host/dataset/inverse_dynamics.h"
#include "host/model/humanoid.h"

namespace tumble {
namespace {

bool stores_both_torques(const StoredEpisode& episode) {
  return missing_fields(episode, {"motor_torque", "passive_torque"}).empty();
}

std::vector<Vector> torques_of_joint_moments(const StoredEpisode& episode,
                                             const std::vector<Pose>& poses) {
  std::vector<Vector> torques = episode.vectors("joint_moment");
  for (std::size_t i = 0; i < torques.size(); ++i) {
    if (const auto b = static_cast<int>(i % humanoid::kPartCount); b != humanoid::kPelvis) {
      const JointCoordinates joint = joint_in_pose(poses[i / humanoid::kPartCount], b);
      torques[i] = to_vector(transpose(joint.axes) * joint.components(to_kernel(torques[i])));
    }
  }
  return torques;
}

}  // namespace

bool has_human_bodies(const Ragdoll& ragdoll) {
  return std::ranges::equal(ragdoll.bodies, humanoid::kNames, {}, &Body::name) &&
         std::ranges::equal(ragdoll.bodies, humanoid::kParents, {}, &Body::parent);
}

JointCoordinates joint_in_pose(const Pose& pose, int body) {
  return kernel::joint_coordinates(body, to_kernel(pose[humanoid::kParents[body]].rotation),
                                   to_kernel(pose[body].rotation));
}

std::vector<std::string> missing_fields(const StoredEpisode& episode,
                                        std::vector<std::string> fields) {
  std::erase_if(fields, [&](const std::string& field) {
    return episode.has(array_names::frame_field(field));
  });
  return fields;
}

bool has_net_joint_torques(const StoredEpisode& episode) {
  return stores_both_torques(episode) || episode.has("frames/joint_moment") ||
         missing_fields(episode, inverse_dynamics_fields()).empty();
}

std::vector<Vector> net_joint_torques(const StoredEpisode& episode,
                                      const std::vector<Pose>& poses) {
  if (stores_both_torques(episode)) {
    std::vector<Vector> torques = episode.vectors("motor_torque");
    const std::vector<Vector> passive = episode.vectors("passive_torque");
    for (std::size_t i = 0; i < torques.size(); ++i) {
      torques[i] += passive[i];
    }
    return torques;
  }
  return episode.has("frames/joint_moment") ? torques_of_joint_moments(episode, poses)
                                            : inverse_dynamics(episode, poses);
}

std::optional<bool> was_assisted(const StoredEpisode& episode) {
  const auto acts = [&](const std::string& field) {
    return episode.has(array_names::frame_field(field)) &&
           std::ranges::any_of(episode.vectors(field),
                               [](const Vector& load) { return !load.isZero(0); });
  };
  if (acts("assist_force") || acts("assist_torque")) {
    return true;
  }
  return missing_fields(episode, {"assist_force", "assist_torque"}).empty() ? std::optional(false)
                                                                            : std::nullopt;
}

}  // namespace tumble
