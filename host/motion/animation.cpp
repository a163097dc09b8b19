#include "host/motion/animation.h"

#include <algorithm>

namespace tumble {

bool Animation::moves(int bone) const {
  const Vector offset(bones[bone].offset.data());
  return bones[bone].parent < 0 || std::ranges::any_of(tracks[bone], [&](const Placement& key) {
           return key.position != offset;
         });
}

Pose Animation::pose_at(int key) const {
  Pose local;
  local.reserve(tracks.size());
  for (const std::vector<Placement>& track : tracks) {
    local.push_back(track[key]);
  }
  return forward_kinematics(std::move(local), parents_of(bones));
}

}  // namespace tumble
