#include "host/import/acclaim/asf.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "host/core/encoding.h"
#include "host/core/text.h"
#include "host/import/clip_format.h"

namespace tumble::acclaim {
namespace {

using Words = std::vector<std::string_view>;

constexpr double kMaxNumber = 1e12;

/// A bone as the file states it.
struct Entry {
  std::string name;
  Vector direction = Vector::Zero();
  double length = 0;
  Vector angles = Vector::Zero();  // of its axes, about X, Y and Z
  std::string order = "xyz";       // in which those apply
  std::vector<Freedom> freedoms = {};
  std::vector<int> children = {};
  bool has_parent = false;
};

class AsfParser {
 public:
  AsfParser(std::string_view text, const std::string& path) : scanner_(text, path) {}

  Skeleton parse() {
    std::string section;
    for (Words words; !(words = next_words(scanner_)).empty();) {
      const std::string key = lower_case(words[0]);
      if (key.starts_with(':')) {
        section = key;
      } else if (section == ":units" && key == "angle") {
        skeleton_.radians_per_unit = lower_case(word(words, 1)).starts_with("rad") ? 1 : kDegree;
      } else if (section == ":root") {
        read_root(key, words);
      } else if (section == ":bonedata") {
        read_bone(key, words);
      } else if (section == ":hierarchy" && key != "begin" && key != "end") {
        read_children(words);
      }
    }
    if (entries_[0].freedoms.empty() || entries_[0].children.empty()) {
      scanner_.fail(
          "it lacks the order of its :root, or its :hierarchy; copy the whole file again");
    }
    add_bone(0, -1, root_position_, 1);
    if (added_ < entries_.size()) {
      scanner_.fail("its :hierarchy does not join {} to the root; add the missing lines",
                    counted(static_cast<long long>(entries_.size() - added_), "bone"));
    }
    return std::move(skeleton_);
  }

 private:
  std::string_view word(const Words& words, std::size_t at) const {
    if (at >= words.size()) {
      scanner_.fail("the line of \"{}\" ends too soon; add its values", excerpt(words[0]));
    }
    return words[at];
  }

  Vector vector(const Words& words) const {
    return {number(scanner_, word(words, 1)), number(scanner_, word(words, 2)),
            number(scanner_, word(words, 3))};
  }

  std::string axis_order(std::string_view text) const {
    std::string order = lower_case(text);
    if (!std::ranges::is_permutation(order, std::string_view("xyz"))) {
      scanner_.fail("\"{}\" is not an order of axes; write one such as XYZ", excerpt(text));
    }
    return order;
  }

  std::vector<Freedom> freedoms(const Words& words) const {
    static const std::vector<std::string> kNames{"tx", "ty", "tz", "rx", "ry", "rz", "l"};
    std::vector<Freedom> all;
    for (std::size_t i = 1; i < words.size(); ++i) {
      const auto at = std::ranges::find(kNames, lower_case(words[i])) - kNames.begin();
      if (at == std::ssize(kNames) || all.size() == kNames.size()) {
        scanner_.fail("\"{}\" is not a degree of freedom, or is one too many; use each of {} once",
                      excerpt(words[i]), alternatives(kNames));
      }
      all.push_back({static_cast<Freedom::Kind>(at / 3), static_cast<int>(at % 3)});
    }
    return all;
  }

  void read_root(const std::string& key, const Words& words) {
    Entry& root = entries_[0];
    if (key == "order") {
      root.freedoms = freedoms(words);
    } else if (key == "axis") {
      root.order = axis_order(word(words, 1));
    } else if (key == "position") {
      root_position_ = vector(words);
    } else if (key == "orientation") {
      root.angles = vector(words);
    }
  }

  void read_bone(const std::string& key, const Words& words) {
    if (key == "begin") {
      if (std::ssize(entries_) == kMaxBones) {
        scanner_.fail("this is over the limit of {}; remove some", counted(kMaxBones, "bone"));
      }
      entries_.emplace_back();
      return;
    }
    if (entries_.size() == 1) {
      scanner_.fail("a bone must start with \"begin\"; add that line");
    }
    Entry& bone = entries_.back();
    if (key == "name") {
      bone.name = word(words, 1);
      if (!index_.emplace(lower_case(bone.name), entries_.size() - 1).second) {
        scanner_.fail("a second bone is named \"{}\"; rename one", excerpt(bone.name));
      }
    } else if (key == "direction") {
      bone.direction = vector(words);
    } else if (key == "length") {
      bone.length = number(scanner_, word(words, 1));
    } else if (key == "axis") {
      bone.angles = vector(words);
      bone.order = axis_order(word(words, 4));
    } else if (key == "dof") {
      bone.freedoms = freedoms(words);
    }
  }

  int find(std::string_view name) const {
    const auto found = index_.find(lower_case(name));
    if (found == index_.end()) {
      scanner_.fail("no bone is named \"{}\"; correct the name, or add the bone", excerpt(name));
    }
    return found->second;
  }

  void read_children(const Words& words) {
    Entry& parent = entries_[find(words[0])];
    for (std::size_t i = 1; i < words.size(); ++i) {
      const int child = find(words[i]);
      if (child == 0 || std::exchange(entries_[child].has_parent, true)) {
        scanner_.fail("\"{}\" cannot have another parent; remove it here", excerpt(words[i]));
      }
      parent.children.push_back(child);
    }
  }

  void add_bone(int index, int parent, const Vector& offset, int level) {
    if (level > kMaxLevels) {
      scanner_.fail("the skeleton is deeper than the limit of {} levels; simplify it", kMaxLevels);
    }
    const Entry& entry = entries_[index];
    Rotation axes = Rotation::Identity();
    for (const char letter : entry.order) {
      const int axis = letter - 'x';
      axes =
          Eigen::AngleAxisd(entry.angles[axis] * skeleton_.radians_per_unit, Vector::Unit(axis)) *
          axes;
    }
    const int self = static_cast<int>(skeleton_.bones.size());
    skeleton_.bones.push_back({entry.name, parent, {offset.x(), offset.y(), offset.z()}});
    skeleton_.axes.push_back({axes, entry.freedoms});
    ++added_;
    const Vector tip = entry.direction.normalized() * entry.length;
    for (const int child : entry.children) {
      add_bone(child, self, tip, level + 1);
    }
    if (entry.children.empty()) {
      skeleton_.bones.push_back({entry.name + "/end", self, {tip.x(), tip.y(), tip.z()}, true});
      skeleton_.axes.emplace_back();
    }
  }

  bvh::Scanner scanner_;
  Skeleton skeleton_;
  std::vector<Entry> entries_{{"root"}};
  std::map<std::string, int> index_{{"root", 0}};  // by name, in lower case
  Vector root_position_ = Vector::Zero();
  std::size_t added_ = 0;  // of the entries
};

}  // namespace

std::vector<std::string_view> next_words(bvh::Scanner& scanner) {
  bvh::Scanner line(scanner.next_line(), "");
  Words words;
  for (std::string_view word; !(word = line.word()).empty();) {
    words.push_back(word);
  }
  return words;
}

double number(const bvh::Scanner& scanner, std::string_view word) {
  const std::optional<double> value = to_number(word);
  if (!value || std::abs(*value) > kMaxNumber) {
    scanner.fail("\"{}\" is not a usable number; correct it", excerpt(word));
  }
  return *value;
}

Skeleton parse_asf(std::string bytes, const std::string& path) {
  const std::string text = decode_text(std::move(bytes));
  refuse_stand_in(text, path);
  return AsfParser(text, path).parse();
}

}  // namespace tumble::acclaim
