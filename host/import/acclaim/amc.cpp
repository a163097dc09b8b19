#include "host/import/acclaim/amc.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "host/core/encoding.h"
#include "host/core/text.h"

namespace tumble {
namespace {

namespace fs = std::filesystem;
using acclaim::Freedom;
using Words = std::vector<std::string_view>;

constexpr double kUsualRate = 120;  // Hz, of most of CMU's and HDM05's takes
constexpr std::uintmax_t kMaxSkeletonBytes = std::uintmax_t{4} << 20;
constexpr const char* kWrongSkeleton = "check that the .asf file beside it is its own";

class AmcParser {
 public:
  AmcParser(std::string_view text, const acclaim::Skeleton& skeleton, const std::string& path)
      : scanner_(text, path),
        skeleton_(skeleton),
        radians_per_unit_(skeleton.radians_per_unit),
        clip_{.path = path,
              .bones = skeleton.bones,
              .tracks = std::vector<BoneTrack>(skeleton.bones.size()),
              .positions_replace = true,
              .warnings = {}},
        rows_of_(skeleton.bones.size(), 0) {
    for (int b = 0; b < std::ssize(skeleton.bones); ++b) {
      if (!skeleton.bones[b].end_site) {
        index_.emplace(lower_case(skeleton.bones[b].name), b);
      }
    }
  }

  Clip parse(double frame_time) {
    for (Words words; !(words = acclaim::next_words(scanner_)).empty();) {
      const bool may_be_cut = scanner_.bytes_left() == 0;  // a last line with no line end
      if (words[0].starts_with(':')) {
        read_keyword(words);
      } else if (words.size() == 1 && to_number(words[0])) {
        begin_frame(may_be_cut ? last_number_ + 1 : acclaim::number(scanner_, words[0]));
      } else if (!may_be_cut) {
        read_bone(words);
      } else {
        read_last_line(words);
      }
    }
    finish();
    clip_.frame_time = frame_time > 0 ? frame_time : 1 / rate_.value_or(kUsualRate);
    clip_.is_rate_assumed = frame_time <= 0 && !rate_;
    return std::move(clip_);
  }

 private:
  void read_keyword(const Words& words) {
    const std::string key = lower_case(words[0]);
    if (key == ":degrees" || key == ":radians") {
      radians_per_unit_ = key == ":degrees" ? kDegree : 1;
    } else if (key == ":samples-per-second") {
      rate_ = words.size() > 1 ? acclaim::number(scanner_, words[1]) : 0;
      if (!is_plausible_rate(*rate_)) {
        scanner_.fail("the rate must be from 1 to 10,000 Hz; correct it, or remove the line");
      }
    }
  }

  void begin_frame(double number) {
    if (clip_.rows > 0 && number != last_number_ + 1) {
      scanner_.fail("frame {} follows frame {}; number them in order, or split the clip here",
                    number, last_number_);
    }
    if (const Bone* bone = missing_bone()) {
      scanner_.fail("frame {} has no line for \"{}\"; add one", last_number_, excerpt(bone->name));
    }
    last_number_ = number;
    ++clip_.rows;
  }

  /// A bone that earlier frames move and the latest does not, or else null.
  const Bone* missing_bone() const {
    const auto found =
        std::ranges::find_if(rows_of_, [&](int rows) { return rows > 0 && rows < clip_.rows; });
    return found == rows_of_.end() ? nullptr : &clip_.bones[found - rows_of_.begin()];
  }

  void read_last_line(const Words& words) {
    try {
      read_bone(words);
    } catch (const InputError&) {
      if (missing_bone() == nullptr) {
        throw;
      }
    }
  }

  void read_bone(const Words& words) {
    const auto found = index_.find(lower_case(words[0]));
    if (found == index_.end() || clip_.rows == 0) {
      scanner_.fail("\"{}\" is not {}; {}", excerpt(words[0]),
                    clip_.rows == 0 ? "a frame's number" : "a bone of its skeleton",
                    clip_.rows == 0 ? "check that this is an AMC file" : kWrongSkeleton);
    }
    const int b = found->second;
    const auto& [axes, freedoms] = skeleton_.axes[b];
    if (words.size() != freedoms.size() + 1) {
      scanner_.fail("\"{}\" has {}, but its skeleton gives it {}; {}", excerpt(words[0]),
                    counted(std::ssize(words) - 1, "number"), freedoms.size(), kWrongSkeleton);
    }
    if (rows_of_[b] != clip_.rows - 1) {
      scanner_.fail("\"{}\" must have one line in every frame, or in none; add or remove lines",
                    excerpt(words[0]));
    }
    Rotation rotation = Rotation::Identity();
    Vector shift = Vector::Zero();
    for (std::size_t i = 0; i < freedoms.size(); ++i) {
      const double value = acclaim::number(scanner_, words[i + 1]);
      const Vector axis = Vector::Unit(freedoms[i].axis);
      if (freedoms[i].kind == Freedom::kRotation) {
        rotation = Eigen::AngleAxisd(value * radians_per_unit_, axis) * rotation;
      } else if (freedoms[i].kind == Freedom::kTranslation) {
        shift += value * axis;
      }
    }
    store(b, axes * rotation * axes.conjugate(), b == 0 ? shift : Vector(axes * shift));
  }

  bool has(int b, Freedom::Kind kind) const {
    return std::ranges::count(skeleton_.axes[b].freedoms, kind, &Freedom::kind) > 0;
  }

  void store(int b, const Rotation& rotation, const Vector& shift) {
    BoneTrack& track = clip_.tracks[b];
    track.add_rotation(rotation);
    if (has(b, Freedom::kTranslation)) {
      track.add_position(Vector(clip_.bones[b].offset.data()) + shift);
    }
    ++rows_of_[b];
  }

  void drop_last_frame() {
    --clip_.rows;
    const auto cut = [&](std::vector<float>& values) {
      values.resize(std::min<std::size_t>(values.size(), clip_.rows));
    };
    for (BoneTrack& track : clip_.tracks) {
      std::ranges::for_each(track.rotation, cut);
      std::ranges::for_each(track.position, cut);
    }
  }

  void finish() {
    const auto warn = [&](const std::string& text) {
      clip_.warnings.push_back(scanner_.at(scanner_.line(), "{}", text));
    };
    if (rows_of_[0] == 0) {
      scanner_.fail("no frame places the root; copy the whole file again");
    }
    if (missing_bone() != nullptr) {
      drop_last_frame();
      warn("the last frame is cut short, so it is left out; copy the whole file again");
    }
    std::vector<std::string> still, stretching;
    for (int b = 0; b < std::ssize(rows_of_); ++b) {
      if (rows_of_[b] == 0 && !skeleton_.axes[b].freedoms.empty()) {
        still.push_back(clip_.bones[b].name);
      } else if (has(b, Freedom::kLength)) {
        stretching.push_back(clip_.bones[b].name);
      }
    }
    if (!still.empty()) {
      warn(fmt::format("no frame moves {}; {}", excerpt(joined(still)), kWrongSkeleton));
    }
    if (!stretching.empty()) {
      warn(fmt::format("changes in the length of {} are ignored", excerpt(joined(stretching))));
    }
  }

  bvh::Scanner scanner_;
  const acclaim::Skeleton& skeleton_;
  double radians_per_unit_;
  Clip clip_;
  std::map<std::string, int> index_;  // by name, in lower case
  std::vector<int> rows_of_;          // for each bone, the frames that it has had a line in
  std::optional<double> rate_;
  double last_number_ = 0;
};

struct SkeletonFile {
  fs::path path;
  bool is_named_alike;
};

/// The skeleton with the clip's own name, or with the longest start of it that ends at an
/// underscore, as 02.asf for 02_09.amc. Failing that, the only one in the folder.
SkeletonFile find_skeleton(const fs::path& clip) {
  const fs::path folder = clip.parent_path();
  std::vector<std::string> stems{clip.stem().string()};
  for (std::size_t end = 0; (end = stems.back().rfind('_')) != std::string::npos;) {
    stems.push_back(stems.back().substr(0, end));
  }
  // A library's folder is too large to list for each of its clips.
  for (const std::string& stem : stems) {
    if (const fs::path path = folder / (stem + ".asf"); stamp_of(path).is_readable()) {
      return {path, true};
    }
  }
  std::vector<std::string> names = list_folder(folder.empty() ? "." : folder);
  std::erase_if(names, [](const std::string& name) {
    return extension(name) != ".asf" || name.starts_with('.');
  });
  for (const std::string& stem : stems) {
    const auto found = std::ranges::find(names, lower_case(stem) + ".asf", lower_case);
    if (found != names.end()) {
      return {folder / *found, true};
    }
  }
  if (names.size() != 1) {
    throw UnreadableError("{}: its skeleton is not beside it; put that there as {}.asf",
                          clip.string(), stems.front());
  }
  return {folder / names[0], false};
}

}  // namespace

Clip parse_amc(std::string bytes, const acclaim::Skeleton& skeleton, const std::string& path,
               double frame_time) {
  const std::string text = decode_text(std::move(bytes));
  refuse_stand_in(text, path);
  return AmcParser(text, skeleton, path).parse(frame_time);
}

bool looks_like_amc(std::string_view head) {
  return lower_case(head).find(":fully-specified") != std::string::npos;
}

std::vector<std::string> find_amc_skeleton(const std::string& path, const std::string& /*bytes*/) {
  return {percent_encoded(find_skeleton(path).path.filename().string())};
}

Clip read_amc(std::string bytes, const ReadRequest& request) {
  const auto [path, is_named_alike] = find_skeleton(request.path);
  std::string skeleton = read_file(path, kMaxSkeletonBytes);
  if (!bytes.ends_with(skeleton)) {
    throw UnreadableError("{}: it changed while it was being read; let the change finish",
                          path.string());
  }
  bytes.resize(bytes.size() - skeleton.size());
  Clip clip = parse_amc(std::move(bytes), acclaim::parse_asf(std::move(skeleton), path.string()),
                        request.path, request.frame_time);
  if (!is_named_alike) {
    clip.warnings.push_back(fmt::format(
        "{}: its skeleton is taken from {}, the only one beside it; name them alike to settle it",
        request.path, path.filename().string()));
  }
  return clip;
}

ClipPreview preview_amc(const InputFile& file, const ReadRequest& request) {
  constexpr std::uint64_t kHeadBytes = 32 << 10;
  ClipPreview preview{.side_files = find_amc_skeleton(request.path, "")};
  const fs::path path =
      fs::path(request.path).parent_path() / percent_decoded(preview.side_files[0]);
  try {
    const std::string head = file.read(0, kHeadBytes);
    preview.clip = parse_amc(head, acclaim::parse_asf(read_file(path, kMaxSkeletonBytes), ""), "",
                             request.frame_time);
    preview.seconds = preview.clip.rows * preview.clip.frame_time *
                      static_cast<double>(file.size()) / static_cast<double>(head.size());
  } catch (const InputError&) {
    preview.seconds = 0;  // `read_amc` reports the fault
  }
  return preview;
}

}  // namespace tumble
