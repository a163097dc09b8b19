#include "host/formats/clip_file.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include <nlohmann/json.hpp>
#include "host/core/error.h"
#include "host/core/files.h"
#include "host/core/hash.h"
#include "host/core/text.h"
#include "host/formats/scene_reader.h"

namespace tumble {
namespace {

constexpr std::size_t kHeadBytes = std::size_t{8} << 10;
constexpr std::size_t kMostHeadBytes = std::size_t{8} << 20;

/// A scene's length cannot be told from its start. This is about what a human's keys take.
constexpr double kSceneBytesPerSecond = 10e3;
constexpr double kLongestSceneGuess = 600;

bool is_scene_name(const std::string& path) {
  const std::string own = extension(path);
  return own == ".fbx" || own == ".glb" || own == ".gltf";
}

/// With those of the files that hold its keys.
std::string clip_bytes(const std::string& path) {
  std::string bytes = read_file(path, kMaxClipBytes);
  if (extension(path) != ".gltf") {
    return bytes;
  }
  // What is wrong with the text is for the reader to say.
  const auto text = nlohmann::json::parse(bytes, nullptr, false);
  if (!text.contains("buffers")) {
    return bytes;
  }
  for (const nlohmann::json& buffer : text["buffers"]) {
    const std::string uri =
        buffer.contains("uri") && buffer["uri"].is_string() ? buffer["uri"] : "data:";
    if (!uri.starts_with("data:")) {
      try {
        bytes +=
            read_file(std::filesystem::path(path).parent_path() / uri_to_path(uri), kMaxClipBytes);
      } catch (const InputError& error) {
        throw UnreadableError("{}: its buffer {}", path, error.what());
      }
    }
  }
  return bytes;
}

}  // namespace

bool is_clip_name(const std::string& path) {
  return extension(path) == ".bvh" || is_scene_name(path);
}

std::string hash_clip(const std::string& path) { return sha256(clip_bytes(path)); }

HashedClip read_clip(const std::string& path, double frame_time, const std::string& animation) {
  std::string bytes = clip_bytes(path);
  std::string hash = sha256(bytes);
  if (!is_scene_name(path)) {
    return {parse_bvh(std::move(bytes), path, frame_time), std::move(hash)};
  }
  refuse_stand_in(bytes, path);
  bytes = {};
  return {read_scene(path, animation, frame_time), std::move(hash)};
}

Glance glance_at(const std::string& path, double frame_time) {
  const InputFile file(path);
  std::string head = file.read(0, kHeadBytes);
  Glance glance{sha256(head).substr(0, 16), {}};
  if (is_scene_name(path)) {
    glance.start.seconds =
        std::min(static_cast<double>(file.size()) / kSceneBytesPerSecond, kLongestSceneGuess);
    return glance;
  }
  while (true) {
    const double share = static_cast<double>(head.size()) /
                         static_cast<double>(std::max<std::uint64_t>(file.size(), 1));
    glance.start = parse_bvh_start(head, share, frame_time);
    if (glance.start.seconds > 0 || head.size() >= std::min(file.size(), kMostHeadBytes)) {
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
