#include <fmt/format.h>

#include <algorithm>

#include "host/export/writers/writers.h"
#include "host/motion/euler.h"

namespace tumble {
namespace {

class BvhWriter {
 public:
  explicit BvhWriter(const Animation& animation) : animation_(animation) {
    double longest = 1e-12;
    for (int b = 0; b < std::ssize(animation.bones); ++b) {
      for (const Vector& offset :
           {Vector(animation.bones[b].offset.data()), animation.tracks[b][0].position}) {
        longest = std::max(longest, animation.bones[b].parent < 0 ? 0 : offset.norm());
      }
    }
    decimals_ = std::clamp(6 - static_cast<int>(std::floor(std::log10(longest))), 6, 18);
  }

  std::string write() {
    text_ = "HIERARCHY\n";
    add_children(-1, "");
    text_ += fmt::format("MOTION\nFrames: {}\nFrame Time: {:.10f}\n", animation_.keys(),
                         1 / animation_.fps);
    for (int key = 0; key < animation_.keys(); ++key) {
      for (const Channels& joint : channels_) {
        if (joint.moves) {
          add_numbers(animation_.tracks[joint.bone][key].position, decimals_);
        }
        add_numbers(joint.angles.degrees[key], 5);
      }
      text_.back() = '\n';
    }
    return std::move(text_);
  }

 private:
  struct Channels {
    int bone;
    bool moves;
    EulerTrack angles;
  };

  void add_numbers(const Vector& numbers, int decimals) {
    for (const double number : {numbers.x(), numbers.y(), numbers.z()}) {
      fmt::format_to(std::back_inserter(text_), "{:.{}f} ", number, decimals);
    }
  }

  void add_children(int parent, const std::string& indent) {
    for (int b = parent + 1; b < std::ssize(animation_.bones); ++b) {
      if (animation_.bones[b].parent == parent) {
        add_bone(b, indent);
      }
    }
  }

  void add_bone(int b, const std::string& indent) {
    const Bone& bone = animation_.bones[b];
    std::string name = bone.name;
    std::ranges::replace_if(
        name, [](char c) { return c == '{' || c == '}' || c == '\n'; }, '_');
    text_ +=
        fmt::format("{0}{1}\n{0}{{\n{0}\tOFFSET ", indent,
                    bone.end_site ? "End Site" : (bone.parent < 0 ? "ROOT " : "JOINT ") + name);
    add_numbers(bone.parent < 0 ? Vector(Vector::Zero()) : Vector(bone.offset.data()), decimals_);
    text_.back() = '\n';
    if (!bone.end_site) {
      const Channels& joint = channels_.emplace_back(
          Channels{b, animation_.moves(b), to_euler_track(animation_.tracks[b], {2, 0, 1})});
      text_ +=
          indent + (joint.moves ? "\tCHANNELS 6 Xposition Yposition Zposition" : "\tCHANNELS 3");
      for (const int axis : joint.angles.order) {
        text_ += fmt::format(" {}rotation", "XYZ"[axis]);
      }
      text_ += '\n';
      add_children(b, indent + '\t');
    }
    text_ += indent + "}\n";
  }

  const Animation& animation_;
  int decimals_;
  std::vector<Channels> channels_;  // in the file's order
  std::string text_;
};

}  // namespace

std::string to_bvh(const Animation& animation) { return BvhWriter(animation).write(); }

}  // namespace tumble
