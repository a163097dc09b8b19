// A skeleton's motion on its way out, to a file of any format.
#pragma once

#include <cstdint>

#include "host/motion/pose.h"

namespace tumble {

struct Animation {
  std::string name;
  double fps = 30;
  /// Their offsets are the rest pose, in which none is turned.
  std::vector<Bone> bones;
  /// [bone][key], each in its parent's frame.
  std::vector<std::vector<Placement>> tracks;

  int keys() const { return static_cast<int>(tracks[0].size()); }

  /// Whether it is a root, or is ever away from its offset.
  bool moves(int bone) const;
  Pose rest_pose() const;
  Pose pose_at(int key) const;
};

/// Triangles in the rest pose, each vertex of which goes with one bone.
struct Skin {
  std::vector<Vector> positions, normals;
  std::vector<int> bones;
  std::vector<std::uint32_t> corners;  // three for each triangle, anticlockwise
};

}  // namespace tumble
