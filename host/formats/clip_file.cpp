#include "host/formats/clip_file.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "host/core/files.h"
#include "host/core/hash.h"
#include "host/core/text.h"
#include "host/formats/bvh.h"

namespace tumble {
namespace {

constexpr std::size_t kHeadBytes = std::size_t{8} << 10;
constexpr std::size_t kMostHeadBytes = std::size_t{8} << 20;

}  // namespace

bool is_clip_name(const std::string& path) { return extension(path) == ".bvh"; }

std::string hash_clip(const std::string& path) { return sha256(read_file(path, kMaxClipBytes)); }

Glance glance_at(const std::string& path, double frame_time) {
  const InputFile file(path);
  std::string head = file.read(0, kHeadBytes);
  Glance glance{sha256(head).substr(0, 16)};
  while (true) {
    const double share = static_cast<double>(head.size()) /
                         static_cast<double>(std::max<std::uint64_t>(file.size(), 1));
    glance.seconds = guess_bvh_seconds(head, share, frame_time);
    if (glance.seconds > 0 || head.size() >= std::min(file.size(), kMostHeadBytes)) {
      return glance;
    }
    const std::string more = file.read(head.size(), head.size());
    if (more.empty()) {
      return glance;
    }
    head += more;
  }
}

}  // namespace tumble
