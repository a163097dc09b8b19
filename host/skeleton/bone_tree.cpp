#include "host/skeleton/bone_tree.h"

#include <algorithm>
#include <map>

#include "host/core/error.h"
#include "host/core/text.h"
#include "host/motion/bone_names.h"

namespace tumble {
std::vector<std::string> distinct_names(const std::vector<Bone>& bones) {
  std::vector<std::string> names;
  std::map<std::string, int> uses;
  for (const Bone& bone : bones) {
    std::string name = bone.name;
    while (++uses[name] > 1) {
      name = fmt::format("{}#{}", name, uses[name]);
    }
    names.push_back(name);
  }
  return names;
}

BoneTree::BoneTree(const Clip& clip, std::vector<Pose> poses)
    : clip_(clip), poses_(std::move(poses)), children_(size()), length_(size()), reach_(size()) {
  for (int b = size() - 1; b >= 0; --b) {
    // Among children that reach equally far, the order in the file decides.
    std::ranges::reverse(children_[b]);
    std::ranges::stable_sort(children_[b], std::greater(),
                             [&](int child) { return length_[child] + reach_[child]; });
    if (const int p = parent(b); p >= 0 && !is_control(b) && !is_control(p)) {
      length_[b] = distance(b, p);
      reach_[p] = std::max(reach_[p], length_[b] + reach_[b]);
      children_[p].push_back(b);
    }
  }
}

std::vector<int> BoneTree::main_path(int b) const {
  std::vector<int> path{b};
  while (!children_[path.back()].empty()) {
    path.push_back(children_[path.back()].front());
  }
  return path;
}

double BoneTree::distance(int a, int b) const {
  double sum = 0;
  for (const Pose& pose : poses_) {
    sum += (pose[a].position - pose[b].position).norm();
  }
  return sum / static_cast<double>(poses_.size());
}

Vector BoneTree::mean_in(int frame, int b, const Vector& offset) const {
  Vector sum = Vector::Zero();
  for (const Pose& pose : poses_) {
    sum += pose[frame].rotation.conjugate() *
           (pose[b].position + pose[b].rotation * offset - pose[frame].position);
  }
  return sum / static_cast<double>(poses_.size());
}

int BoneTree::find(const std::string& name, const std::string& asker) const {
  const std::vector<std::string> names = distinct_names(clip_.bones);
  const auto bare = [](std::string_view full) { return full.substr(full.rfind(':') + 1); };
  auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    found = std::ranges::find(names, bare(name), bare);
  }
  if (found == names.end()) {
    found = std::ranges::find_if(names, [&](const std::string& own) {
      return std::ranges::count(names_in_stored_files(own), name) > 0;
    });
  }
  if (found == names.end()) {
    throw InputError("{}: there is no bone \"{}\", which {} names; the nearest is \"{}\"",
                     clip_.path, excerpt(name), asker, excerpt(nearest(name, names)));
  }
  return static_cast<int>(found - names.begin());
}

bool BoneTree::is_under(int b, int ancestor) const {
  while (b > ancestor) {
    b = parent(b);
  }
  return b == ancestor;
}

int BoneTree::common_ancestor(int a, int b) const {
  while (a != b) {
    int& later = a > b ? a : b;
    later = parent(later);
  }
  return a;
}

bool BoneTree::is_named(int b, std::initializer_list<std::string_view> words) const {
  return !bone(b).end_site && name_holds(bone(b).name, words);
}

int BoneTree::named_side(int b) const {
  for (const std::string& word : words_of(bone(b).name)) {
    if (word == "l" || word.starts_with("left")) {
      return 1;
    }
    if (word == "r" || word.starts_with("right")) {
      return -1;
    }
  }
  return 0;
}

}  // namespace tumble
