// A skeleton and its motion, as every exporter takes them.
#pragma once

#include <cstdint>

#include "host/motion/pose.h"

namespace tumble {

struct Animation {
  std::string name;
  double fps = 30;
  /// The bones' offsets give the rest pose, in which no bone is rotated.
  std::vector<Bone> bones;
  /// [bone][key], each in its parent's frame.
  std::vector<std::vector<Placement>> tracks;

  int keys() const { return static_cast<int>(tracks[0].size()); }

  /// Whether the bone needs position channels: it is a root, or it ever leaves its offset.
  bool moves(int bone) const;
  Pose rest_pose() const { return offset_pose(bones); }
  Pose pose_at(int key) const;
};

/// A triangle mesh in the rest pose. Each vertex follows exactly one bone.
struct Skin {
  std::vector<Vector> positions, normals;
  std::vector<int> bones;
  std::vector<std::uint32_t> corners;  // three for each triangle, anticlockwise
};

}  // namespace tumble
