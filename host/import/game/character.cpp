#include "host/import/game/character.h"

#include <algorithm>

#include "host/core/error.h"
#include "host/core/text.h"
#include "host/import/game/rest_pose.h"
#include "host/motion/bone_names.h"

namespace tumble::game {
namespace {

/// The skeleton is the file's bones. With no skin it is also any tree of nodes that has keys, or
/// in a file of nothing but nodes, all of them.
/// Ancestors and descendants come too, except for meshes, cameras and lights.
std::vector<bool> choose_nodes(const Graph& graph, const Keys& keys) {
  const std::vector<Node>& nodes = graph.nodes;
  const bool has_bones = std::ranges::any_of(nodes, &Node::is_bone);
  std::vector<bool> is_attached(nodes.size());
  for (const Mesh& mesh : graph.meshes) {
    is_attached[mesh.node] = mesh.load && (mesh.is_skinned || has_bones);
  }
  std::vector<bool> is_kept(nodes.size());
  if (std::ranges::none_of(graph.meshes, &Mesh::is_skinned)) {
    for (const Curve& curve : keys.curves) {
      int top = curve.node;
      while (nodes[top].parent > 0) {
        top = nodes[top].parent;
      }
      is_kept[top] = is_kept[top] || !(nodes[curve.node].is_device || is_attached[curve.node]);
    }
  }
  const bool is_all_skeleton = !has_bones && keys.curves.empty() && graph.meshes.empty();
  for (std::size_t n = 1; n < nodes.size(); ++n) {
    const bool is_below = nodes[n].parent > 0 ? is_kept[nodes[n].parent] : is_all_skeleton;
    is_kept[n] =
        is_kept[n] || nodes[n].is_bone || (is_below && !nodes[n].is_device && !is_attached[n]);
  }
  for (std::size_t n = nodes.size() - 1; n > 0; --n) {
    is_kept[nodes[n].parent] = is_kept[nodes[n].parent] || is_kept[n];
  }
  return is_kept;
}

Character list_bones(const Graph& graph, const Keys& keys, const std::vector<Transform>& rest) {
  const std::vector<bool> is_kept = choose_nodes(graph, keys);
  std::vector<bool> moves(graph.nodes.size());
  for (const Curve& curve : keys.curves) {
    moves[curve.node] = moves[curve.node] || curve.varies;
  }
  Character character;
  std::vector<RigBone>& bones = character.bones;
  std::vector<int> bone_of;
  for (int n = 0; n < std::ssize(graph.nodes); ++n) {
    const Node& node = graph.nodes[n];
    bone_of.push_back(static_cast<int>(bones.size()));
    if (is_kept[n]) {
      const std::string name = printable(trimmed(node.name));
      const std::string lower = lower_case(name);
      bones.push_back({n, node.parent < 0 ? -1 : bone_of[node.parent],
                       name.empty() ? fmt::format("joint{}", bones.size()) : name,
                       rest[n] * Eigen::Translation3d(node.pivot),
                       node.parent > 0 && (lower.ends_with("_end") || lower.ends_with("_endsite")),
                       moves[n]});
    }
  }
  for (std::size_t b = bones.size(); b-- > 1;) {
    RigBone& parent = bones[bones[b].parent];
    parent.is_end = false;
    parent.moves = parent.moves || bones[b].moves;
  }
  return character;
}

void check_bones(const Character& character, const std::string& path) {
  constexpr int kHolders = 2;  // the file's root and the armature
  std::vector<int> levels;
  for (const RigBone& bone : character.bones) {
    levels.push_back(bone.parent < 0 ? 1 : levels[bone.parent] + (bone.is_end ? 0 : 1));
    if (!(bone.rest.matrix().cwiseAbs().sum() < 1e12)) {
      throw InputError("{}: \"{}\" is at no finite place at rest; mend its transform", path,
                       excerpt(bone.name));
    }
  }
  if (std::ranges::count(character.bones, false, &RigBone::is_end) > kMaxBones + kHolders ||
      std::ssize(character.bones) > 2 * kMaxBones + kHolders ||
      std::ranges::max(levels) > kMaxLevels + kHolders) {
    throw InputError("{}: the skeleton is over the limit of {} bones or {} levels; export fewer",
                     path, grouped(kMaxBones), kMaxLevels);
  }
}

/// A word that most of the bones have is part of the character's name, and says nothing.
void mark_named_controls(Character& character) {
  for (const char* word : {"ik", "pole", "poletarget", "pt", "target", "ctrl", "control",
                           "effector", "socket", "footsteps"}) {
    const auto has_it = [&](const RigBone& bone) { return has_word(bone.name, {word}); };
    if (2 * std::ranges::count_if(character.bones, has_it) <= std::ssize(character.bones)) {
      for (RigBone& bone : character.bones) {
        bone.is_named_control = bone.is_named_control || has_it(bone);
      }
    }
  }
}

Character with_parents_first(Character character) {
  const std::vector<std::vector<int>> children = character.children();
  Character sorted;
  std::vector<std::pair<int, int>> waiting{{0, -1}};  // a bone, and its parent's new index
  while (!waiting.empty()) {
    const auto [bone, parent] = waiting.back();
    waiting.pop_back();
    for (std::size_t c = children[bone].size(); c-- > 0;) {
      waiting.emplace_back(children[bone][c], sorted.bones.size());
    }
    sorted.bones.emplace_back(std::move(character.bones[bone])).parent = parent;
  }
  return sorted;
}

}  // namespace

std::vector<std::vector<int>> Character::children() const {
  std::vector<std::vector<int>> lists(bones.size());
  for (int b = 1; b < std::ssize(bones); ++b) {
    lists[bones[b].parent].push_back(b);
  }
  return lists;
}

double Character::size() const {
  Eigen::AlignedBox3d box;
  for (const RigBone& bone : bones) {
    if (bone.parent >= 0 && !bone.is_end && !bone.is_named_control) {
      box.extend(bone.position());
    }
  }
  return box.isEmpty() ? 0 : box.diagonal().norm();
}

bool Character::has_skin() const {
  return std::ranges::any_of(bones, [](const RigBone& bone) { return !bone.skin.empty(); });
}

Character find_character(const Graph& graph, const Keys& keys, const std::string& path) {
  const std::vector<Transform> rest = find_rest_pose(graph);
  Character character = list_bones(graph, keys, rest);
  if (character.bones.empty()) {
    return character;
  }
  check_bones(character, path);
  mark_named_controls(character);
  sample_skin(graph, rest, character);
  join_loose_parts(character, mark_controls(graph, character));
  return with_parents_first(std::move(character));
}

}  // namespace tumble::game
