// Spreads points evenly over the meshes, so that the number of vertices in a part does not matter.
#include <algorithm>

#include "host/import/game/character.h"

namespace tumble::game {
namespace {

constexpr int kSkinPoints = 20'000;
/// Meshes past this many vertices in all are left out, which bounds the time and memory.
constexpr std::size_t kMaxVertices = 4'000'000;
/// The fewest that can enclose a volume. Files of animation alone often have one for each bone.
constexpr std::size_t kMinTrianglesPerBone = 4;

/// A surface in the world at rest, with weights that name bones.
Surface placed_surface(const Mesh& mesh, const std::vector<Transform>& rest,
                       const std::vector<int>& bone_of) {
  Surface surface = mesh.load();
  std::vector<Transform> to_world;
  to_world.reserve(mesh.joints.size());
  for (const Mesh::Joint& joint : mesh.joints) {
    to_world.push_back(rest[joint.node] * joint.from_mesh);
  }
  for (std::size_t v = 0; v < surface.positions.size(); ++v) {
    Surface::Weights& weights = surface.weights[v];
    std::ranges::sort(weights, std::greater(), &Surface::Weight::share);
    surface.positions[v] = to_world[weights[0].joint] * surface.positions[v];
    for (Surface::Weight& weight : weights) {
      weight.joint = bone_of[mesh.joints[weight.joint].node];
    }
  }
  std::erase_if(surface.triangles, [&](const auto& corners) {
    return std::ranges::any_of(corners, [&](std::uint32_t v) {
      return !(surface.weights[v][0].share > 0 && surface.positions[v].squaredNorm() < 1e24);
    });
  });
  return surface;
}

double area_of(const Surface& surface, const std::array<std::uint32_t, 3>& corners) {
  const Vector& first = surface.positions[corners[0]];
  const Vector along = surface.positions[corners[1]] - first;
  return along.cross(surface.positions[corners[2]] - first).norm() / 2;
}

/// Gives the nth point of a low-discrepancy sequence to the bone that it follows most.
void add_point(const Surface& surface, const std::array<std::uint32_t, 3>& corners, int n,
               Character& character) {
  constexpr double kPlastic = 1.324717957244746;
  double u = std::fmod(n / kPlastic, 1);
  double v = std::fmod(n / (kPlastic * kPlastic), 1);
  if (u + v > 1) {
    u = 1 - u;
    v = 1 - v;
  }
  const double mix[] = {1 - u - v, u, v};
  Vector point = Vector::Zero();
  std::vector<std::pair<int, double>> shares;
  for (int c = 0; c < 3; ++c) {
    point += mix[c] * surface.positions[corners[c]];
    for (const Surface::Weight& weight : surface.weights[corners[c]]) {
      const auto known = std::ranges::find(shares, weight.joint, &std::pair<int, double>::first);
      (known != shares.end() ? *known : shares.emplace_back(weight.joint, 0)).second +=
          mix[c] * weight.share;
    }
  }
  const int bone = std::ranges::max(shares, {}, &std::pair<int, double>::second).first;
  character.bones[bone].skin.push_back(point);
}

/// For each node, the nearest bone at or above it. An end marker's skin is its parent's.
std::vector<int> bones_of_nodes(const Graph& graph, const Character& character) {
  std::vector<int> bone_of(graph.nodes.size(), -1);
  for (int b = 0; b < std::ssize(character.bones); ++b) {
    const RigBone& bone = character.bones[b];
    bone_of[bone.node] = bone.is_end ? bone.parent : b;
  }
  for (std::size_t n = 1; n < bone_of.size(); ++n) {
    bone_of[n] = bone_of[n] < 0 ? bone_of[graph.nodes[n].parent] : bone_of[n];
  }
  return bone_of;
}

}  // namespace

void sample_skin(const Graph& graph, const std::vector<Transform>& rest, Character& character) {
  const std::vector<int> bone_of = bones_of_nodes(graph, character);
  const bool has_bones = std::ranges::any_of(graph.nodes, &Node::is_bone);
  std::vector<Surface> surfaces;
  std::size_t vertices = 0;
  std::size_t triangles = 0;
  double area = 0;
  for (const Mesh& mesh : graph.meshes) {
    // A rigid mesh that hangs from no bone is scenery.
    const int holder = character.bones[bone_of[mesh.node]].node;
    const bool is_worn = mesh.is_skinned || (has_bones ? graph.nodes[holder].is_bone : holder > 0);
    if (!mesh.load || !is_worn || vertices > kMaxVertices) {
      continue;
    }
    const Surface& surface = surfaces.emplace_back(placed_surface(mesh, rest, bone_of));
    vertices += surface.positions.size();
    triangles += surface.triangles.size();
    for (const auto& corners : surface.triangles) {
      area += area_of(surface, corners);
      for (const std::uint32_t v : corners) {
        character.bones[surface.weights[v][0].joint].is_weighted = true;
      }
    }
  }
  const std::size_t weighted = std::ranges::count_if(character.bones, &RigBone::is_weighted);
  if (!(area > 0) || triangles < kMinTrianglesPerBone * weighted) {
    return;
  }
  int points = 0;
  double covered = 0;
  for (const Surface& surface : surfaces) {
    for (const auto& corners : surface.triangles) {
      for (covered += area_of(surface, corners); (points + 0.5) / kSkinPoints < covered / area;) {
        add_point(surface, corners, points++, character);
      }
    }
  }
  for (RigBone& bone : character.bones) {
    bone.is_weighted = bone.is_weighted || !bone.skin.empty();
  }
}

}  // namespace tumble::game
