#include "host/import/fbx_gltf/game_preview.h"

#include <tiny_gltf.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <tuple>

#include "host/core/bytes.h"
#include "host/core/text.h"
#include "host/import/fbx_gltf/fbx.h"
#include "host/import/fbx_gltf/gltf.h"
#include "host/import/open_files.h"

namespace tumble {
namespace {

/// The size of a typical human animation. Meshes and textures make a file larger than that.
constexpr double kTypicalBytesPerSecond = 10e3;
constexpr double kMaxGuessedSeconds = 600;
constexpr double kMaxStatedSeconds = 24 * 3600;

// How much of a file is searched for the animation's length.
constexpr std::size_t kGltfTextBytes = std::size_t{1} << 20;
constexpr std::size_t kFbxTailBytes = std::size_t{32} << 10;

/// An accessor of times holds single floats, and must state their range. Each is measured as the
/// parser ends it, so the text may be cut short.
double gltf_seconds(const InputFile& file, std::uint64_t start, std::size_t bytes) {
  using nlohmann::json;
  double seconds = 0;
  const auto measure = [&](int depth, json::parse_event_t event, json& item) {
    const bool ends_an_item = depth == 2 && event == json::parse_event_t::object_end;
    if (ends_an_item && item["type"] == "SCALAR" && item["min"].is_array() &&
        item["max"].is_array() && item["componentType"] == TINYGLTF_COMPONENT_TYPE_FLOAT) {
      seconds = std::max(seconds, item["max"][0].get<double>() - item["min"][0].get<double>());
    }
    return !ends_an_item;
  };
  try {
    std::ignore = json::parse(file.read(start, std::min(bytes, kGltfTextBytes)), measure);
  } catch (const json::exception&) {
    // The reader will report any malformed text.
  }
  return seconds;
}

/// The list of takes comes last. Each has a start and an end, in binary or in text.
double fbx_seconds(const InputFile& file) {
  constexpr std::string_view kKey = "LocalTime";
  const std::string tail =
      file.read(file.size() - std::min(file.size(), kFbxTailBytes), kFbxTailBytes);
  double seconds = 0;
  for (std::size_t at = 0; (at = tail.find(kKey, at)) != std::string::npos;) {
    const std::string_view rest = std::string_view(tail).substr(at += kKey.size());
    std::int64_t ticks[2] = {};
    for (std::size_t i = 0; i < 2; ++i) {
      if (rest.starts_with('L')) {
        ticks[i] = number_at<std::int64_t>(rest, 1 + 9 * i);
      } else {
        const std::string_view number = trimmed(rest.substr(rest.find(":,"[i]) + 1, 32));
        std::from_chars(number.data(), number.data() + number.size(), ticks[i]);
      }
    }
    seconds = std::max(seconds, (static_cast<double>(ticks[1]) - static_cast<double>(ticks[0])) /
                                    fbx::kTicksPerSecond);
  }
  return seconds;
}

ClipPreview preview_from(const InputFile& file, double stated_seconds) {
  return {stated_seconds > 0 && stated_seconds < kMaxStatedSeconds
              ? stated_seconds
              : std::min(static_cast<double>(file.size()) / kTypicalBytesPerSecond,
                         kMaxGuessedSeconds)};
}

}  // namespace

bool looks_like_fbx(std::string_view head) {
  return head.starts_with("Kaydara FBX") || head.starts_with("; FBX");
}
bool looks_like_glb(std::string_view head) { return head.starts_with("glTF"); }
bool looks_like_gltf(std::string_view head) {
  return head.starts_with('{') && head.find("\"asset\"") != std::string_view::npos;
}

ClipPreview preview_fbx(const InputFile& file, const ReadRequest& request) {
  return *open_once<ClipPreview>(request, [&] { return preview_from(file, fbx_seconds(file)); });
}

ClipPreview preview_glb(const InputFile& file, const ReadRequest& request) {
  return *open_once<ClipPreview>(request, [&] {
    const auto text_bytes = number_at<std::uint32_t>(file.read(gltf::kTextSizeAt, 4), 0);
    return preview_from(file, gltf_seconds(file, gltf::kTextStart, text_bytes));
  });
}

ClipPreview preview_gltf(const InputFile& file, const ReadRequest& request) {
  return *open_once<ClipPreview>(request, [&] {
    ClipPreview preview = preview_from(file, gltf_seconds(file, 0, file.size()));
    // A long text that embeds its buffers has no side files, and is slow to parse.
    if (file.size() <= kGltfTextBytes ||
        file.read(0, kGltfTextBytes).find("\"data:") == std::string::npos) {
      preview.side_files = find_gltf_buffers("", file.read(0, file.size()));
    }
    return preview;
  });
}

std::vector<std::string> find_gltf_buffers(const std::string& /*path*/, const std::string& gltf) {
  // The reader will report any malformed text.
  const auto text = nlohmann::json::parse(gltf, nullptr, false);
  std::vector<std::string> uris;
  if (!text.contains("buffers")) {
    return uris;
  }
  for (const auto& buffer : text["buffers"]) {
    const std::string uri =
        buffer.contains("uri") && buffer["uri"].is_string() ? buffer["uri"] : "data:";
    if (!uri.starts_with("data:")) {
      uris.push_back(uri);
    }
  }
  return uris;
}

}  // namespace tumble
