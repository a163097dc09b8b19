#include "host/import/game/rest_pose.h"

#include <algorithm>

#include "host/motion/pose.h"

namespace tumble::game {
namespace {

class RestFinder {
 public:
  explicit RestFinder(const Graph& graph)
      : graph_(graph), bindings_(graph.nodes.size()), mesh_to_world_(graph.meshes.size()) {
    std::ranges::transform(graph.nodes, std::back_inserter(shown_), &Node::shown);
    shown_ = forward_kinematics(std::move(shown_), parents_of(graph.nodes));
    for (std::size_t m = 0; m < graph.meshes.size(); ++m) {
      for (const Mesh::Joint& joint : graph.meshes[m].joints) {
        if (graph.meshes[m].is_skinned && joint.from_mesh.inverse().matrix().allFinite()) {
          bindings_[joint.node].push_back({m, &joint.from_mesh});
        }
      }
    }
  }

  std::vector<Transform> find() {
    std::vector<Transform> rest;
    for (std::size_t n = 0; n < graph_.nodes.size(); ++n) {
      const Node& node = graph_.nodes[n];
      const Transform own = node.parent < 0 ? node.shown : rest[node.parent] * node.shown;
      rest.push_back(bindings_[n].empty() ? own : as_bound(n, own));
    }
    return rest;
  }

 private:
  struct Binding {
    std::size_t mesh;
    const Transform* from_mesh;
  };

  /// Places a joint by a mesh that is placed already, and places its other meshes by the joint.
  Transform as_bound(std::size_t n, const Transform& own) {
    const std::vector<Binding>& bindings = bindings_[n];
    const auto placed = std::ranges::find_if(
        bindings, [&](const Binding& binding) { return mesh_to_world_[binding.mesh].has_value(); });
    Transform world = placed == bindings.end()
                          ? first_joint(n, bindings[0], own)
                          : *mesh_to_world_[placed->mesh] * placed->from_mesh->inverse();
    if (!(world.linear().determinant() * own.linear().determinant() > 0)) {
      world = own;
    }
    for (const Binding& binding : bindings) {
      if (!mesh_to_world_[binding.mesh]) {
        mesh_to_world_[binding.mesh] = world * *binding.from_mesh;
      }
    }
    return world;
  }

  bool shows_bind_pose(const Mesh& mesh, const Rotation& mesh_axes) const {
    return std::ranges::all_of(mesh.joints, [&](const Mesh::Joint& joint) {
      return rotation_of(shown_[joint.node] * joint.from_mesh).angularDistance(mesh_axes) < kDegree;
    });
  }

  /// Turns a mesh's first joint so that the mesh stands as it was modelled. Exporters of glTF give
  /// its vertices in its node's axes, the world's or the armature's, so the nearest is taken.
  Transform first_joint(std::size_t n, const Binding& binding, const Transform& own) const {
    const Mesh& mesh = graph_.meshes[binding.mesh];
    const Rotation posed = rotation_of(own * *binding.from_mesh);
    if (shows_bind_pose(mesh, posed)) {
      return own;
    }
    std::vector<Rotation> choices{rotation_of(shown_[mesh.node])};
    if (!graph_.skins_follow_their_nodes) {
      choices.push_back(Rotation::Identity());
      choices.push_back(rotation_of(shown_[std::max(graph_.nodes[n].parent, 0)]));
    }
    const Rotation upright = *std::ranges::min_element(
        choices, {}, [&](const Rotation& choice) { return choice.angularDistance(posed); });
    Transform world = own;
    world.linear() = (upright * posed.conjugate()).toRotationMatrix() * own.linear();
    return world;
  }

  const Graph& graph_;
  std::vector<Transform> shown_;                // in the world
  std::vector<std::vector<Binding>> bindings_;  // for each node
  std::vector<std::optional<Transform>> mesh_to_world_;
};

}  // namespace

std::vector<Transform> find_rest_pose(const Graph& graph) { return RestFinder(graph).find(); }

}  // namespace tumble::game
