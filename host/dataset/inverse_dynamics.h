// Joint torques from a stored episode's motion and outside loads, by the Newton-Euler method.
#pragma once

#include "host/dataset/stored_episode.h"

namespace tumble {

/// The fields that `inverse_dynamics` reads. All are stored by default.
std::vector<std::string> inverse_dynamics_fields();

/// Each joint's mean torque on its body over each frame, in world axes, as [frame][body]. Contact
/// between the character's own bodies is not known here, so it counts as the joints' doing.
std::vector<Vector> inverse_dynamics(const StoredEpisode& episode, const std::vector<Pose>& poses);

}  // namespace tumble
