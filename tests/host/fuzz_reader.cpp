// A libFuzzer target for the BVH reader. scripts/fuzz builds and runs it.
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "host/core/error.h"
#include "host/formats/bvh.h"

namespace {

void require(bool promise) {
  if (!promise) {
    std::abort();
  }
}

void check_channel(const std::vector<float>& values, int rows) {
  require(values.empty() || std::ssize(values) == rows);
  for (const float value : values) {
    require(std::isfinite(value));
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const tumble::Clip clip = tumble::parse_bvh(std::string(data, data + size), "fuzz.bvh");
    require(clip.rows > 0 && clip.frame_time > 0 && clip.tracks.size() == clip.bones.size());
    for (int b = 0; b < std::ssize(clip.bones); ++b) {
      require(clip.bones[b].parent < b && (b == 0 || clip.bones[b].parent >= 0));
      for (const std::vector<float>& channel : clip.tracks[b].rotation) {
        check_channel(channel, clip.rows);
      }
      for (const std::vector<float>& channel : clip.tracks[b].position) {
        check_channel(channel, clip.rows);
      }
    }
  } catch (const tumble::InputError& error) {
    require(std::string_view(error.what()).starts_with("fuzz.bvh:"));
  }
  return 0;
}
