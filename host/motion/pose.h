// Forward kinematics.
#pragma once

#include <vector>

#include "host/motion/clip.h"
#include "host/motion/geometry.h"

namespace tumble {

struct Placement {
  Vector position = Vector::Zero();
  Rotation rotation = Rotation::Identity();

  /// Composes placements: `inner` is given in this placement's frame.
  Placement operator*(const Placement& inner) const {
    return {position + rotation * inner.position, rotation * inner.rotation};
  }
  Placement inverse() const { return {rotation.conjugate() * -position, rotation.conjugate()}; }
};

/// The placements of all bones, or of all bodies, in one common frame.
using Pose = std::vector<Placement>;

/// Takes a tree's transforms, each in its parent's frame, and gives them in the world. Parents come
/// before their children, and `parent_of(i)` is negative for a root.
template <class Transform, class ParentOf>
std::vector<Transform> forward_kinematics(std::vector<Transform> nodes, const ParentOf& parent_of) {
  for (int i = 0; i < std::ssize(nodes); ++i) {
    if (const int parent = parent_of(i); parent >= 0) {
      nodes[i] = nodes[parent] * nodes[i];
    }
  }
  return nodes;
}

/// The inverse of `forward_kinematics`.
template <class ParentOf>
Pose in_parent_frames(Pose pose, const ParentOf& parent_of) {
  for (int i = static_cast<int>(pose.size()) - 1; i >= 0; --i) {
    if (const int parent = parent_of(i); parent >= 0) {
      pose[i] = pose[parent].inverse() * pose[i];
    }
  }
  return pose;
}

/// The `parent_of` of a list of bones, bodies or nodes, which must outlive it.
template <class Node>
auto parents_of(const std::vector<Node>& nodes) {
  return [&nodes](int i) { return nodes[i].parent; };
}

Vector local_translation(const Clip& clip, PositionRule rule, int bone, int row);
Rotation local_rotation(const Clip& clip, int bone, int row);

/// The bones' pose at a row, in the file's axes and unit.
Pose pose_at(const Clip& clip, PositionRule rule, int row);

/// The pose with no rotations. Translations come from `row`, because some files keep bone lengths
/// only in their channels. It may be a T-pose, an A-pose, or no natural pose at all.
Pose rest_pose(const Clip& clip, PositionRule rule, int row);

/// The pose with no rotations, from the offsets alone.
Pose offset_pose(const std::vector<Bone>& bones);

/// At most `max_poses` poses, spread evenly over the rows from `first` up to `end`.
std::vector<Pose> sample_poses(const Clip& clip, PositionRule rule, int first, int end,
                               int max_poses);

/// Whether every bone except the root is unrotated in this row.
bool has_no_rotation(const Clip& clip, int row);

/// The given bones and all their ancestors, sorted by index.
std::vector<int> with_ancestors(const Clip& clip, const std::vector<int>& bones);

}  // namespace tumble
