#include "host/devices/cross_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "host/job/fields.h"

namespace tumble {

void cross_check(const Backend& tried, const Backend& trusted, std::span<const Episode> episodes,
                 int frames) {
  std::vector<Episode> starts(episodes.begin(), episodes.end());
  for (Episode& episode : starts) {
    episode.frames = std::min(episode.frames, frames);
  }
  const Piece expected = trusted.start(starts)->collect(0);
  const std::shared_ptr<RunningBatch> batch = tried.start(starts);
  const auto refuse = [&](const char* what) {
    throw std::runtime_error(
        fmt::format("{} and {} disagree on {} in {}, so the run is stopped; run with --device cpu, "
                    "and report the card and its driver",
                    tried.device(), trusted.device(), what, starts[0].source->path));
  };
  std::int64_t row = 0;
  for (int index = 0; index < batch->pieces(); ++index) {
    const Piece piece = batch->collect(index);
    for (int output = 0; output < kernel::kOutputCount && row + piece.rows <= expected.rows;
         ++output) {
      const std::int64_t width = piece.frame_dims().floats(output);
      if (piece.outputs[output] &&
          std::memcmp(piece.outputs[output].get(), expected.outputs[output].get() + row * width,
                      piece.rows * width * sizeof(float)) != 0) {
        refuse(kFields[output].name);
      }
    }
    row += piece.rows;
  }
  if (row != expected.rows) {
    refuse("how long episodes last");
  }
}

}  // namespace tumble
