#include "host/motion/animation.h"

#include <algorithm>

namespace tumble {

bool Animation::moves(int bone) const {
  const Vector offset(bones[bone].offset.data());
  return bones[bone].parent < 0 || std::ranges::any_of(tracks[bone], [&](const Placement& key) {
           return key.position != offset;
         });
}

Pose Animation::rest_pose() const {
  Pose pose(bones.size());
  for (std::size_t b = 0; b < bones.size(); ++b) {
    const int parent = bones[b].parent;
    pose[b].position = Vector(bones[b].offset.data()) +
                       (parent < 0 ? Vector(Vector::Zero()) : pose[parent].position);
  }
  return pose;
}

Pose Animation::pose_at(int key) const {
  Pose pose(bones.size());
  for (std::size_t b = 0; b < bones.size(); ++b) {
    pose[b] = bones[b].parent < 0 ? tracks[b][key] : pose[bones[b].parent] * tracks[b][key];
  }
  return pose;
}

}  // namespace tumble
