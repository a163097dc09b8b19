// What a gait laboratory measures, derived from a stored episode's fields. The OpenSim export and
// the page's curves both use these functions, so that neither needs more than the default fields.
#pragma once

#include "host/dataset/stored_episode.h"
#include "kernels/episode/anatomical_axes.h"

namespace tumble {

using JointCoordinates = kernel::JointCoordinates<double>;

inline kernel::Vec3<double> to_kernel(const Vector& v) { return {v.x(), v.y(), v.z()}; }
inline kernel::Quat<double> to_kernel(const Rotation& q) { return {q.w(), {q.x(), q.y(), q.z()}}; }
inline Vector to_vector(const kernel::Vec3<double>& v) { return {v.x, v.y, v.z}; }

/// Whether these are the humanoid's bodies. A job may have changed their joints or shapes.
bool has_human_bodies(const Ragdoll& ragdoll);

/// The anatomical angles and axes of a humanoid's joint between `body` and its parent.
JointCoordinates joint_in_pose(const Pose& pose, int body);

/// Those of `fields` that the episode does not store.
std::vector<std::string> missing_fields(const StoredEpisode& episode,
                                        std::vector<std::string> fields);

/// Whether the episode stores enough for `net_joint_torques`.
bool has_net_joint_torques(const StoredEpisode& episode);

/// Each joint's whole torque on its body, in world axes, as [frame][body]. The torques are the
/// recorded ones if those are stored, and otherwise come from inverse dynamics. `poses` are the
/// humanoid's simulated ones.
std::vector<Vector> net_joint_torques(const StoredEpisode& episode, const std::vector<Pose>& poses);

/// Whether any outside assistance acted. Nothing, if the stored fields cannot tell.
std::optional<bool> was_assisted(const StoredEpisode& episode);

}  // namespace tumble
