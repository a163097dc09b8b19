#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "host/motion/pose.h"

namespace tumble {

/// A skeleton's shape, measured on some of its poses, so that it holds whatever the rest pose is.
class BoneTree {
 public:
  BoneTree(const Clip& clip, std::vector<Pose> poses);

  int size() const { return static_cast<int>(clip_.bones.size()); }
  const Bone& bone(int b) const { return clip_.bones[b]; }
  int parent(int b) const { return clip_.bones[b].parent; }
  const std::vector<Pose>& poses() const { return poses_; }

  /// Those that reach furthest come first.
  const std::vector<int>& children(int b) const { return children_[b]; }
  /// From its parent.
  double length(int b) const { return length_[b]; }
  /// The longest way from the bone down to a tip.
  double reach(int b) const { return reach_[b]; }
  /// That way itself, from `b` on.
  std::vector<int> main_path(int b) const;

  /// The mean over the poses.
  double distance(int a, int b) const;

  /// Whether `b` is `ancestor` or lies below it.
  bool is_under(int b, int ancestor) const;
  /// −1 if they have different roots.
  int common_ancestor(int a, int b) const;

  /// Whether the name, without its namespace, case and punctuation, holds one of the words.
  bool is_named(int b, std::initializer_list<std::string_view> words) const;
  /// +1 if the name says left, −1 if it says right, and otherwise 0.
  int named_side(int b) const;

 private:
  const Clip& clip_;
  std::vector<Pose> poses_;
  std::vector<std::vector<int>> children_;
  std::vector<double> length_, reach_;
};

}  // namespace tumble
