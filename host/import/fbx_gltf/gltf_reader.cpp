// Reads the nodes and meshes of glTF, and of VRM, which is glTF with a list of a person's bones.
#include <algorithm>
#include <numeric>

#include "host/import/fbx_gltf/game_clip.h"
#include "host/import/fbx_gltf/gltf_keys.h"
#include "host/motion/bone_names.h"

namespace tumble {
namespace gltf {
namespace {

/// Hangs all the nodes that have no parent from a new root, whichever scene they are in.
void add_nodes(PlacedFile& placed, game::Graph& graph) {
  const File& file = placed.file;
  const std::vector<tinygltf::Node>& nodes = file.model().nodes;
  std::vector<int> parents(nodes.size());
  for (const tinygltf::Node& node : nodes) {
    for (const int child : node.children) {
      if (file.at(parents, child, "node") > 0) {
        file.refuse(fmt::format("node {} has two parents", child));
      }
      ++parents[child];
    }
  }
  std::vector<std::pair<int, int>> waiting;  // a node, and its parent's place
  for (int n = static_cast<int>(nodes.size()) - 1; n >= 0; --n) {
    waiting.insert(waiting.end(), parents[n] == 0 ? 1 : 0, {n, 0});
  }
  graph.nodes.push_back({kSceneRootName});
  placed.place.resize(nodes.size());
  while (!waiting.empty()) {
    const auto [n, parent] = waiting.back();
    waiting.pop_back();
    const tinygltf::Node& node = nodes[n];
    placed.place[n] = static_cast<int>(graph.nodes.size());
    for (std::size_t c = node.children.size(); c-- > 0;) {
      waiting.emplace_back(node.children[c], placed.place[n]);
    }
    graph.nodes.push_back(
        {.name = node.name.empty() ? kUnnamedNodePrefix + std::to_string(n) : node.name,
         .parent = parent,
         .shown = shown_transform(node),
         .is_device = node.camera >= 0 || node.extensions.contains("KHR_lights_punctual")});
  }
  if (graph.nodes.size() <= nodes.size()) {
    file.refuse("a node is its own ancestor");
  }
}

const tinygltf::Value& member(const tinygltf::Value& object, const std::string& key) {
  static const tinygltf::Value kNone;
  return object.Has(key) ? object.Get(key) : kNone;
}

/// VRM 0 has a list of a person's bones, and VRM 1 has them by name.
void mark_human_bones(const PlacedFile& placed, game::Graph& graph) {
  for (const auto& [name, extension] : placed.file.model().extensions) {
    const tinygltf::Value& bones = member(member(extension, "humanoid"), "humanBones");
    std::vector<tinygltf::Value> entries = bones.Get<tinygltf::Value::Array>();
    for (const auto& [part, entry] : bones.Get<tinygltf::Value::Object>()) {
      entries.push_back(entry);
    }
    for (const tinygltf::Value& entry : entries) {
      if (const tinygltf::Value& node = member(entry, "node");
          name.starts_with("VRM") && node.IsInt() && node.Get<int>() >= 0) {
        game::Node& own = graph.nodes[placed.file.at(placed.place, node.Get<int>(), "node")];
        own.is_human = own.is_bone = true;
      }
    }
  }
}

void add_triangles(const File& file, const tinygltf::Primitive& primitive, std::size_t first,
                   game::Surface& surface) {
  const std::size_t count = surface.positions.size() - first;
  std::vector<double> corners(count);
  std::iota(corners.begin(), corners.end(), 0);
  if (primitive.indices >= 0) {
    corners = file.numbers(primitive.indices, 1);
  }
  const auto vertex = [&](std::size_t c) {
    if (corners[c] < 0 || corners[c] >= static_cast<double>(count)) {
      file.refuse(fmt::format("accessor {} names a vertex that is not there", primitive.indices));
    }
    return static_cast<std::uint32_t>(first + static_cast<std::size_t>(corners[c]));
  };
  const bool is_fan = primitive.mode == TINYGLTF_MODE_TRIANGLE_FAN;
  const std::size_t step = primitive.mode == TINYGLTF_MODE_TRIANGLES ? 3 : 1;
  for (std::size_t c = 2; c < corners.size(); c += step) {
    surface.triangles.push_back({vertex(is_fan ? 0 : c - 2), vertex(c - 1), vertex(c)});
  }
}

/// `joints` is their number in the skin, or zero for a mesh that is not skinned.
game::Surface surface_of(const File& file, const tinygltf::Mesh& mesh, std::size_t joints) {
  game::Surface surface;
  for (const tinygltf::Primitive& primitive : mesh.primitives) {
    const auto attribute = [&](const char* name, int width) {
      const auto found = primitive.attributes.find(name);
      return found == primitive.attributes.end() ? std::vector<double>()
                                                 : file.numbers(found->second, width);
    };
    const std::vector<double> positions = attribute("POSITION", 3);
    if (primitive.mode < TINYGLTF_MODE_TRIANGLES || positions.empty()) {
      continue;
    }
    const std::vector<double> indices = attribute("JOINTS_0", 4);
    const std::vector<double> shares = attribute("WEIGHTS_0", 4);
    const std::size_t first = surface.positions.size();
    for (std::size_t v = 0; v < positions.size() / 3; ++v) {
      surface.positions.emplace_back(&positions[3 * v]);
      game::Surface::Weights& weights = surface.weights.emplace_back();
      weights[0].share = joints == 0 ? 1 : 0;
      for (std::size_t i = 4 * v; i < std::min({4 * v + 4, indices.size(), shares.size()}); ++i) {
        if (indices[i] >= 0 && indices[i] < static_cast<double>(joints)) {
          weights[i % 4] = {static_cast<int>(indices[i]), static_cast<float>(shares[i])};
        }
      }
    }
    add_triangles(file, primitive, first, surface);
  }
  return surface;
}

std::vector<game::Mesh::Joint> joints_of(const PlacedFile& placed, const tinygltf::Skin& skin) {
  const std::vector<double> matrices = skin.inverseBindMatrices >= 0
                                           ? placed.file.numbers(skin.inverseBindMatrices, 16)
                                           : std::vector<double>();
  std::vector<game::Mesh::Joint> joints;
  for (const int node : skin.joints) {
    const std::size_t at = 16 * joints.size();
    joints.push_back({placed.file.at(placed.place, node, "node"),
                      at < matrices.size() ? game::Transform(Eigen::Matrix4d(&matrices[at]))
                                           : game::Transform::Identity()});
  }
  return joints;
}

void add_meshes(const std::shared_ptr<const PlacedFile>& placed, game::Graph& graph) {
  const File& file = placed->file;
  std::vector<std::vector<game::Mesh::Joint>> skins;
  for (const tinygltf::Skin& skin : file.model().skins) {
    for (const game::Mesh::Joint& joint : skins.emplace_back(joints_of(*placed, skin))) {
      graph.nodes[joint.node].is_bone = true;
    }
  }
  std::vector<bool> is_used(skins.size());
  for (std::size_t n = 0; n < placed->place.size(); ++n) {
    const tinygltf::Node& node = file.model().nodes[n];
    if (node.mesh < 0) {
      continue;
    }
    const bool is_skinned = node.skin >= 0 && !file.at(skins, node.skin, "skin").empty();
    game::Mesh mesh{
        placed->place[n], is_skinned, {{placed->place[n], game::Transform::Identity()}}};
    if (is_skinned) {
      mesh.joints = skins[node.skin];
      is_used[node.skin] = true;
    }
    mesh.load = [placed, &source = file.at(file.model().meshes, node.mesh, "mesh"),
                 joints = is_skinned ? mesh.joints.size() : 0] {
      return surface_of(placed->file, source, joints);
    };
    graph.meshes.push_back(std::move(mesh));
  }
  // A file of animation alone may keep its skin, which still gives the rest pose.
  for (std::size_t s = 0; s < skins.size(); ++s) {
    if (!is_used[s] && file.model().skins[s].inverseBindMatrices >= 0) {
      graph.meshes.push_back({0, true, skins[s]});
    }
  }
}

}  // namespace
}  // namespace gltf

game::Graph load_gltf(std::string bytes, const std::string& path) {
  const auto placed = std::make_shared<gltf::PlacedFile>(
      gltf::PlacedFile{gltf::File(std::exchange(bytes, {}), path)});
  game::Graph graph;
  graph.up = Axis{1, 1};
  graph.skins_follow_their_nodes = false;
  gltf::add_nodes(*placed, graph);
  gltf::mark_human_bones(*placed, graph);
  gltf::add_meshes(placed, graph);
  for (const tinygltf::Animation& animation : placed->file.model().animations) {
    graph.takes.push_back(gltf::to_take(placed, animation));
  }
  return graph;
}

}  // namespace tumble
