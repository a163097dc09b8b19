// What FBX and glTF have in common: a tree of nodes, meshes that follow them, and takes of keys.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "host/motion/clip.h"
#include "host/motion/geometry.h"

namespace tumble::game {

using Transform = Eigen::Affine3d;

struct Node {
  std::string name;
  int parent = -1;
  /// The transform in the parent's frame without any keys. It is often just the frame that was
  /// showing at export.
  Transform shown = Transform::Identity();
  Vector pivot = Vector::Zero();  // the point that the node rotates about, in its own frame
  bool is_bone = false;           // whether the file calls it one, or binds a skin to it
  bool is_device = false;         // a camera or a light
  bool is_human = false;          // whether a VRM file lists it among the parts of a person
};

struct Surface {
  struct Weight {
    int joint = 0;  // an index into the mesh's joints
    float share = 0;
  };
  using Weights = std::array<Weight, 4>;

  std::vector<Vector> positions;
  std::vector<Weights> weights;  // for each position
  std::vector<std::array<std::uint32_t, 3>> triangles;
};

/// A mesh that is not skinned has its own node as its one joint.
struct Mesh {
  struct Joint {
    int node;
    Transform from_mesh;  // the inverse bind matrix
  };

  int node = 0;
  bool is_skinned = false;
  std::vector<Joint> joints = {};
  std::function<Surface()> load = nullptr;  // null for a skin that no mesh uses
};

struct TimeSpan {
  double first = HUGE_VAL, last = -HUGE_VAL;  // in seconds

  double length() const { return last - first; }
  bool operator==(const TimeSpan&) const = default;
};

/// The keys of one property of one node.
struct Curve {
  enum Interpolation { kLinear, kStep, kCubic };

  int node;
  std::vector<double> times;
  bool varies;
  Interpolation shape;
};

struct Keys {
  std::vector<Curve> curves;
  /// A node's transform in its parent's frame, at a time.
  std::function<Transform(int node, double time)> evaluate;
};

struct Take {
  std::string name;
  std::size_t key_count = 0;
  std::optional<TimeSpan> range = {};  // the part that the file says to play
  std::function<Keys()> load = nullptr;
};

struct Graph {
  /// Parents come first. The first node is the file's root, and scales its unit to metres.
  std::vector<Node> nodes;
  std::vector<Mesh> meshes;
  std::vector<Take> takes;
  std::optional<Axis> up;
  /// False for glTF, where a skinned mesh's own node need not say how the mesh stands.
  bool skins_follow_their_nodes = true;
};

/// A transform's rotation, without its scale and shear.
inline Rotation rotation_of(const Transform& transform) {
  return frame_from(0, transform.linear().col(0), 1, transform.linear().col(1));
}

}  // namespace tumble::game
