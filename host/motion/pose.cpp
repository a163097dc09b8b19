#include "host/motion/pose.h"

#include <algorithm>
#include <set>

namespace tumble {

Vector local_translation(const Clip& clip, PositionRule rule, int bone, int row) {
  const Bone& definition = clip.bones[bone];
  const bool adds = rule == PositionRule::kAdd && bone != 0;
  Vector translation(definition.offset.data());
  for (int axis = 0; axis < 3; ++axis) {
    if (const std::vector<float>& channel = clip.tracks[bone].position[axis]; !channel.empty()) {
      translation[axis] = channel[row] + (adds ? definition.offset[axis] : 0);
    }
  }
  return translation;
}

Rotation local_rotation(const Clip& clip, int bone, int row) {
  const auto& q = clip.tracks[bone].rotation;
  if (q[0].empty()) {
    return Rotation::Identity();
  }
  // Rounding to floats left the quaternion slightly off unit length. One Newton step corrects it.
  Rotation rotation(q[0][row], q[1][row], q[2][row], q[3][row]);
  rotation.coeffs() *= 1.5 - 0.5 * rotation.squaredNorm();
  return rotation;
}

Pose pose_at(const Clip& clip, PositionRule rule, int row) {
  Pose local(clip.bones.size());
  for (int b = 0; b < std::ssize(local); ++b) {
    local[b] = {local_translation(clip, rule, b, row), local_rotation(clip, b, row)};
  }
  return forward_kinematics(std::move(local), parents_of(clip.bones));
}

Pose rest_pose(const Clip& clip, PositionRule rule, int row) {
  Pose local(clip.bones.size());
  for (int b = 0; b < std::ssize(local); ++b) {
    if (clip.bones[b].parent >= 0) {
      local[b].position = local_translation(clip, rule, b, row);
    }
  }
  return forward_kinematics(std::move(local), parents_of(clip.bones));
}

Pose offset_pose(const std::vector<Bone>& bones) {
  Pose local;
  local.reserve(bones.size());
  for (const Bone& bone : bones) {
    local.push_back({Vector(bone.offset.data())});
  }
  return forward_kinematics(std::move(local), parents_of(bones));
}

std::vector<Pose> sample_poses(const Clip& clip, PositionRule rule, int first, int end,
                               int max_poses) {
  const long long count = std::min(max_poses, end - first);
  std::vector<Pose> poses;
  for (long long i = 0; i < count; ++i) {
    const long long row = first + (2 * i + 1) * (end - first) / (2 * count);
    poses.push_back(pose_at(clip, rule, static_cast<int>(row)));
  }
  return poses;
}

bool has_no_rotation(const Clip& clip, int row) {
  for (int b = 1; b < std::ssize(clip.bones); ++b) {
    if (local_rotation(clip, b, row).vec().norm() > 1e-3) {
      return false;
    }
  }
  return true;
}

std::vector<int> with_ancestors(const Clip& clip, const std::vector<int>& bones) {
  std::set<int> all;
  for (int bone : bones) {
    while (bone >= 0 && all.insert(bone).second) {
      bone = clip.bones[bone].parent;
    }
  }
  return {all.begin(), all.end()};
}

}  // namespace tumble
