#include <cmath>

#include "host/core/text.h"
#include "host/import/bvh/bvh_sections.h"

namespace tumble::bvh {
namespace {

std::optional<Channel> to_channel(std::string_view word, int bone) {
  const std::string name = lower_case(word.substr(0, 16));
  if (name.empty() || name[0] < 'x' || name[0] > 'z') {
    return std::nullopt;
  }
  const std::string kind = name.substr(1);
  if (kind != "position" && kind != "rotation" && kind != "scale") {
    return std::nullopt;
  }
  return Channel{bone,
                 kind == "position"   ? Channel::kPosition
                 : kind == "rotation" ? Channel::kRotation
                                      : Channel::kScale,
                 name[0] - 'x'};
}

class HierarchyReader {
 public:
  HierarchyReader(Scanner& scanner, Clip& clip) : scanner_(scanner), clip_(clip) {}

  std::vector<Channel> read() {
    while (true) {
      const std::string_view word = scanner_.word();
      const std::string key = lower_case(word.substr(0, 16));
      if (key == "root" || key == "joint") {
        open_joint();
      } else if (key == "end" || key == "endsite" || key == "end_site") {
        open_end_site();
      } else if (key == "offset") {
        read_offset();
      } else if (key == "channels") {
        read_channels();
      } else if (key == "}") {
        close_bone();
      } else if (key == "motion" || key.empty()) {
        finish(key.empty());
        return std::move(channels_);
      } else {
        scanner_.fail(
            "found \"{}\" where JOINT, OFFSET, CHANNELS, End Site, }} or MOTION should "
            "be; correct or remove it",
            excerpt(word));
      }
    }
  }

 private:
  struct Open {
    int bone;
    long line;
  };

  int current(const char* keyword) const {
    if (open_.empty()) {
      scanner_.fail("{} is outside every joint; check the braces above it", keyword);
    }
    return open_.back().bone;
  }

  void open_bone(std::string name, bool end_site) {
    const int parent = open_.empty() ? -1 : open_.back().bone;
    if (parent >= 0 && clip_.bones[parent].end_site) {
      scanner_.fail("an End Site cannot hold joints; close it with }} first");
    }
    // End Sites do not count toward the bone limit, but have an equal limit of their own.
    if (!end_site && static_cast<int>(open_.size()) == kMaxLevels) {
      scanner_.fail("the skeleton is deeper than the limit of {} levels; simplify it", kMaxLevels);
    }
    if (++(end_site ? end_sites_ : joints_) > kMaxBones) {
      scanner_.fail("the skeleton is over the limit of {}; export only those that are needed",
                    counted(kMaxBones, "bone"));
    }
    const long line = scanner_.line();
    if (const std::string_view word = scanner_.word(); word != "{") {
      scanner_.fail("a brace {{ should follow \"{}\", but found \"{}\"; add it", excerpt(name),
                    excerpt(word));
    }
    open_.push_back({static_cast<int>(clip_.bones.size()), line});
    clip_.bones.push_back({std::move(name), parent, {}, end_site});
  }

  void open_joint() {
    constexpr std::size_t kLongestName = 1000;
    const std::string name = as_utf8(trimmed(scanner_.name()).substr(0, kLongestName));
    open_bone(name.empty() ? fmt::format("joint{}", joints_) : printable(name), false);
  }

  void open_end_site() {
    const int parent = current("End Site");
    scanner_.rest_of_line("{");
    open_bone(clip_.bones[parent].name + "/end", true);
  }

  void close_bone() {
    if (open_.empty()) {
      scanner_.fail("this brace }} closes nothing; remove it");
    }
    open_.pop_back();
  }

  void read_offset() {
    for (double& component : clip_.bones[current("OFFSET")].offset) {
      const long line = scanner_.line();
      const std::string_view word = scanner_.word();
      const std::optional<double> value = to_number(word);
      if (!value || std::abs(*value) > kLargestValue) {
        throw InputError("{}", scanner_.at(line,
                                           "OFFSET needs three numbers, but found \"{}\"; "
                                           "correct it",
                                           excerpt(word)));
      }
      component = *value;
    }
  }

  void read_channels() {
    constexpr int kMaxChannels = 9;
    const int bone = current("CHANNELS");
    if (!channels_.empty() && channels_.back().bone >= bone) {
      scanner_.fail("CHANNELS must come once in a joint, before its children; move or remove it");
    }
    const std::string_view word = scanner_.word();
    const double count = to_number(word).value_or(-1);
    if (count < 0 || count > kMaxChannels || count != std::floor(count)) {
      scanner_.fail("CHANNELS needs a count from 0 to {}, but found \"{}\"; correct it",
                    kMaxChannels, excerpt(word));
    }
    for (int i = 0; i < static_cast<int>(count); ++i) {
      const std::string_view name = scanner_.word();
      const std::optional<Channel> channel = to_channel(name, bone);
      if (!channel) {
        scanner_.fail(
            "\"{}\" is not a channel; CHANNELS {} needs that many of Xposition to "
            "Zposition and Xrotation to Zrotation",
            excerpt(name), count);
      }
      channels_.push_back(*channel);
    }
    if (to_channel(scanner_.peek(), bone)) {
      scanner_.fail("CHANNELS names more than {} channels; correct the count", count);
    }
  }

  void finish(bool at_end_of_file) const {
    if (!open_.empty()) {
      scanner_.fail(
          "the brace of \"{}\" on line {} is never closed; {}",
          excerpt(clip_.bones[open_.back().bone].name), open_.back().line,
          at_end_of_file ? "the file is cut short, so get it again" : "add the missing }");
    }
    if (clip_.bones.empty()) {
      scanner_.fail("the HIERARCHY has no ROOT; export the clip with its skeleton");
    }
    if (at_end_of_file) {
      scanner_.fail("there is a skeleton but no MOTION; export the clip with its animation");
    }
    if (channels_.empty()) {
      scanner_.fail("no joint has CHANNELS, so nothing moves; export the clip with its animation");
    }
  }

  Scanner& scanner_;
  Clip& clip_;
  std::vector<Channel> channels_;
  std::vector<Open> open_;
  int joints_ = 0;
  int end_sites_ = 0;
};

}  // namespace

std::vector<Channel> read_hierarchy(Scanner& scanner, Clip& clip) {
  return HierarchyReader(scanner, clip).read();
}

}  // namespace tumble::bvh
