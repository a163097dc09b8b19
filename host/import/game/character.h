// The skeleton in a file's nodes, and which of its bones make up the character's body.
#pragma once

#include "host/import/game/graph.h"

namespace tumble::game {

struct RigBone {
  int node;
  int parent;
  std::string name;
  Transform rest;  // in the world, with its origin at the node's pivot
  bool is_end;     // whether it only marks where its parent ends
  bool moves;      // whether the take moves it or a bone below it

  bool is_named_control = false;  // whether it is named as IK targets, poles and the like are
  bool is_weighted = false;       // whether some vertex follows it more than any other bone
  std::vector<Vector> skin = {};  // points on the surface that follows it, in the world at rest
  bool is_control = false;        // see ClipHints::controls

  Vector position() const { return rest.translation(); }
};

struct Character {
  std::vector<RigBone> bones;

  /// Each bone's children, controls included.
  std::vector<std::vector<int>> children() const;
  /// The diagonal of the box around the bones, without end markers and bones named as controls.
  double size() const;
  bool has_skin() const;
};

/// Returns the skeleton with parents first, or no bones if the file has none. Throws InputError,
/// which names `path`.
Character find_character(const Graph& graph, const Keys& keys, const std::string& path);

// The stages of `find_character`.

/// Sets `is_weighted`, and `skin` if the meshes are solid enough to give the bones a shape.
void sample_skin(const Graph& graph, const std::vector<Transform>& rest, Character& character);

/// Sets `is_control`, and returns the first bone of the trunk. A skin that does not cover the trunk
/// and its limbs is cleared.
int mark_controls(const Graph& graph, Character& character);

/// Moves each foot, or other piece of the body, that hangs from the root to the bone that it
/// belongs under. Parents may then come after their children.
void join_loose_parts(Character& character, int trunk);

}  // namespace tumble::game
