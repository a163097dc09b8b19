#include "host/sim/pieces.h"

#include <algorithm>
#include <cstring>

#include "host/job/fields.h"

namespace tumble {

bool is_produced(const Job& job, kernel::Output output) {
  const kernel::Drive drive = job.character.state;
  const bool is_ground = output == kernel::kGroundForce || output == kernel::kGroundTorque;
  const bool is_assist = output == kernel::kAssistForce || output == kernel::kAssistTorque;
  if ((output == kernel::kMotorTorque && drive != kernel::Drive::kPowered) ||
      (is_ground && drive == kernel::Drive::kKeyframed) ||
      (is_assist && drive == kernel::Drive::kUnpowered)) {
    return false;
  }
  const char* name = std::ranges::find(kFields, output, &Field::output)->name;
  return std::ranges::find(job.fields, name) != job.fields.end();
}

std::size_t frame_bytes(const Job& job, const Episode& episode) {
  std::size_t width = 0;
  for (int output = 0; output < kernel::kOutputCount; ++output) {
    width += is_produced(job, kernel::Output(output)) ? kernel::output_width(output) : 0;
  }
  return sizeof(float) * width * episode.source->fit.ragdoll.bodies.size() * episode.frames;
}

Piece empty_piece(const Job& job, std::vector<Episode> episodes) {
  Piece piece;
  piece.episodes = std::move(episodes);
  for (const Episode& episode : piece.episodes) {
    piece.rows += episode.frames;
  }
  for (int output = 0; output < kernel::kOutputCount; ++output) {
    if (is_produced(job, kernel::Output(output))) {
      piece.outputs[output] = std::make_unique_for_overwrite<float[]>(
          piece.rows * piece.layout().bodies.size() * kernel::output_width(output));
    }
  }
  return piece;
}

void finish_piece(Piece& piece, std::span<const int> lanes,
                  std::span<const kernel::EpisodeResult> results) {
  std::int64_t planned = 0;
  piece.rows = 0;
  for (std::size_t e = 0; e < piece.episodes.size(); ++e) {
    const kernel::EpisodeResult& result = piece.results.emplace_back(results[lanes[e]]);
    for (int output = 0; output < kernel::kOutputCount && planned != piece.rows; ++output) {
      if (float* data = piece.outputs[output].get()) {
        const std::size_t width = piece.layout().bodies.size() * kernel::output_width(output);
        std::memmove(data + piece.rows * width, data + planned * width,
                     result.frames * width * sizeof(float));
      }
    }
    planned += piece.episodes[e].frames;
    piece.rows += result.frames;
  }
}

}  // namespace tumble
