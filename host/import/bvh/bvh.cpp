#include "host/import/bvh/bvh.h"

#include <algorithm>

#include "host/core/text.h"
#include "host/import/bvh/bvh_sections.h"
#include "host/import/clip_file.h"

namespace tumble {
namespace {

/// Skips any title, and stops before the first ROOT. Returns whether there is one.
bool find_skeleton(bvh::Scanner& scanner) {
  constexpr int kMaxTitleLines = 200;
  for (int line = 0; line < kMaxTitleLines && !scanner.peek().empty(); ++line) {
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

void read_motion_if_possible(bvh::Scanner scanner, const std::vector<bvh::Channel>& channels,
                             Clip& clip) {
  try {
    bvh::read_motion(scanner, channels, clip);
  } catch (const InputError&) {
    clip.rows = 0;
  }
}

double count_words(bvh::Scanner scanner) {
  double count = 0;
  while (!scanner.word().empty()) {
    ++count;
  }
  return count;
}

}  // namespace

Clip parse_bvh(std::string bytes, const std::string& path, double frame_time) {
  const std::string text = decode_text(std::move(bytes));
  bvh::Scanner scanner(text, path);
  if (!find_skeleton(scanner)) {
    refuse_stand_in(text, path);
    throw InputError(
        "{}:1: there is no HIERARCHY, so this is not a BVH file; export the clip as {}", path,
        clip_extensions());
  }
  Clip clip;
  clip.path = path;
  clip.frame_time = frame_time;
  const std::vector<bvh::Channel> channels = bvh::read_hierarchy(scanner, clip);
  bvh::read_motion(scanner, channels, clip);
  return clip;
}

ClipPreview parse_bvh_start(std::string head, double share, double frame_time) {
  constexpr double kMinRows = 4;
  try {
    std::string text = decode_text(std::move(head));
    const double whole_size = static_cast<double>(text.size()) / share;
    // Drops the last line, which is cut, unless it is most of the text: then rows are not lines.
    if (const std::size_t end = text.find_last_of("\r\n"); share < 1 && end > text.size() / 2) {
      text.resize(std::min(end, text.size()));
    }
    bvh::Scanner scanner(text, "");
    if (!find_skeleton(scanner)) {
      return {};
    }
    Clip clip;
    clip.frame_time = frame_time;
    const std::vector<bvh::Channel> channels = bvh::read_hierarchy(scanner, clip);
    read_motion_if_possible(scanner, channels, clip);
    if (share >= 1) {
      return {clip.rows * clip.frame_time, std::move(clip)};
    }
    bvh::read_frame_time(scanner, clip);
    // The first row is often all zeros, and short, so it is left out of the measure.
    double rows = clip.rows - 1;
    if (clip.rows > 0) {
      scanner.next_line();
    } else {
      std::ranges::for_each(channels, [&](const bvh::Channel&) { scanner.word(); });
      rows = count_words(scanner) / static_cast<double>(channels.size());
    }
    if (rows < kMinRows) {
      return {};
    }
    const double unseen =
        (whole_size - static_cast<double>(text.size())) / static_cast<double>(scanner.bytes_left());
    return {(1 + rows * (1 + unseen)) * clip.frame_time, std::move(clip)};
  } catch (const InputError&) {
    return {};
  }
}

bool looks_like_bvh(std::string_view head) { return head.starts_with("HIERARCHY"); }

Clip read_bvh(std::string bytes, const ReadRequest& request) {
  return parse_bvh(std::move(bytes), request.path, request.frame_time);
}

/// Doubles the part that is read until it holds a few rows.
ClipPreview preview_bvh(const InputFile& file, const ReadRequest& request) {
  constexpr std::uint64_t kFirstBytes = 8 << 10;
  constexpr std::uint64_t kMaxBytes = 8 << 20;
  std::string head = file.read(0, kFirstBytes);
  while (true) {
    const double share = static_cast<double>(head.size()) /
                         static_cast<double>(std::max<std::uint64_t>(file.size(), 1));
    ClipPreview preview = parse_bvh_start(head, share, request.frame_time);
    if (preview.seconds > 0 || head.size() >= std::min(file.size(), kMaxBytes)) {
      return preview;
    }
    head += file.read(head.size(), head.size());
  }
}

}  // namespace tumble
