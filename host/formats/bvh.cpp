#include "host/formats/bvh.h"

#include "host/core/text.h"
#include "host/formats/bvh_sections.h"

namespace tumble {
namespace {

using namespace std::string_view_literals;

/// Passes over any title, to the first ROOT.
bool find_skeleton(bvh::Scanner& scanner) {
  constexpr int kMostTitleLines = 200;
  for (int line = 0; line < kMostTitleLines && !scanner.peek().empty(); ++line) {
    bvh::Scanner ahead = scanner;
    const std::string word = lower_case(ahead.word().substr(0, 16));
    if (word == "hierarchy" && lower_case(ahead.peek().substr(0, 16)) != "hierarchy") {
      scanner = ahead;
      return true;
    }
    ahead.name();
    if (word == "root" && ahead.word() == "{") {
      return true;
    }
    scanner.next_line();
  }
  return false;
}

}  // namespace

void refuse_stand_in(std::string_view text, const std::string& path) {
  const std::string start = lower_case(trimmed(text.substr(0, 512)));
  const char* what = nullptr;
  if (start.find_first_not_of(" \t\r\n\0"sv) == std::string::npos) {
    what = "the file is empty; export or download it again";
  } else if (start.starts_with("version https://git-lfs")) {
    what = "this is a Git LFS pointer, not the clip; fetch the clip with `git lfs pull`";
  } else if (start.starts_with("<!doctype html") || start.starts_with("<html")) {
    what = "this is an HTML page, not a clip; download the raw file";
  } else if (start.starts_with("pk\x03\x04") || start.starts_with("\x1F\x8B")) {
    what = "this is a compressed archive, not a clip; unpack it";
  }
  if (what != nullptr) {
    throw InputError("{}:1: {}", path, what);
  }
}

Clip parse_bvh(std::string bytes, const std::string& path, double frame_time) {
  const std::string text = decode_text(std::move(bytes));
  bvh::Scanner scanner(text, path);
  if (!find_skeleton(scanner)) {
    refuse_stand_in(text, path);
    throw InputError(
        "{}:1: there is no HIERARCHY, so this is not a BVH file; export the clip as BVH, or as "
        ".fbx, .glb or .gltf",
        path);
  }
  Clip clip;
  clip.path = path;
  clip.frame_time = frame_time;
  const std::vector<bvh::Channel> channels = bvh::read_hierarchy(scanner, clip);
  bvh::read_motion(scanner, channels, clip);
  return clip;
}

double guess_bvh_seconds(std::string head, double share, double frame_time) {
  constexpr double kLeastRows = 4;
  try {
    const std::string text = decode_text(std::move(head));
    bvh::Scanner scanner(text, "");
    Clip clip;
    clip.frame_time = frame_time;
    if (!find_skeleton(scanner)) {
      return 0;
    }
    const auto width = static_cast<double>(bvh::read_hierarchy(scanner, clip).size());
    bvh::read_frame_time(scanner, clip);
    // The first row is often all zeros, and short.
    for (int i = 0; i < width; ++i) {
      scanner.word();
    }
    const auto seen = static_cast<double>(scanner.bytes_left());
    double rows = 0;
    while (!scanner.word().empty()) {
      rows += 1 / width;
    }
    if (share < 1 && rows < kLeastRows) {
      return 0;
    }
    const double unseen = share < 1 ? static_cast<double>(text.size()) * (1 / share - 1) / seen : 0;
    return (1 + rows * (1 + unseen)) * clip.frame_time;
  } catch (const InputError&) {
    return 0;
  }
}

}  // namespace tumble
