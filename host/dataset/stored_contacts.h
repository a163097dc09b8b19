#pragma once

#include "host/dataset/stored_episode.h"

namespace tumble {

/// The field `contact`, as [frame][body], for an episode that does not store it. Without a stored
/// `ground_force`, every body is judged by its height, as a keyframed one is. Throws InputError if
/// that needs poses, and they are not stored.
std::vector<float> derive_contacts(const StoredEpisode& episode);

}  // namespace tumble
