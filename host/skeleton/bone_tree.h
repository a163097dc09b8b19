#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "host/motion/pose.h"

namespace tumble {

/// The bones' names, with "#2" and so on after any that repeat.
std::vector<std::string> distinct_names(const std::vector<Bone>& bones);

/// A skeleton's shape, measured on some of its poses, so that it holds whatever the rest pose is.
class BoneTree {
 public:
  BoneTree(const Clip& clip, std::vector<Pose> poses);

  int size() const { return static_cast<int>(clip_.bones.size()); }
  const Bone& bone(int b) const { return clip_.bones[b]; }
  const std::vector<Bone>& bones() const { return clip_.bones; }
  int parent(int b) const { return clip_.bones[b].parent; }
  const std::vector<Pose>& poses() const { return poses_; }

  /// A bone's children, sorted with the furthest-reaching first. A control has none, and is none.
  const std::vector<int>& children(int b) const { return children_[b]; }
  /// The mean distance from a bone to its parent.
  double length(int b) const { return length_[b]; }
  /// The length of the longest path from a bone down to a tip.
  double reach(int b) const { return reach_[b]; }
  /// The bones of that longest path, starting with `b`.
  std::vector<int> main_path(int b) const;

  /// The distance between two bones, averaged over the poses.
  double distance(int a, int b) const;

  /// Where the point `offset` of bone `b` is in the frame of bone `frame`, on average.
  Vector mean_in(int frame, int b, const Vector& offset = Vector::Zero()) const;

  bool has_rotation_channels(int b) const { return !clip_.tracks[b].rotation[0].empty(); }
  /// This is false throughout a game rig, where it would depend on the take.
  bool has_position_channels(int b) const {
    return !is_game_rig() && !clip_.tracks[b].position[1].empty();
  }

  // See ClipHints.
  bool is_game_rig() const { return clip_.hints.is_game_rig; }
  bool is_control(int b) const { return is_game_rig() && clip_.hints.controls[b]; }
  const std::vector<SkinPoint>& skin() const { return clip_.skin; }

  /// Finds a bone by name, with or without its namespace; see `distinct_names`. If there is none,
  /// throws an InputError that names `asker`, the setting or file that wants it.
  int find(const std::string& name, const std::string& asker) const;
  const std::string& path() const { return clip_.path; }

  /// Whether `b` is `ancestor` or lies below it.
  bool is_under(int b, int ancestor) const;
  /// Returns −1 if the bones have different roots.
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
