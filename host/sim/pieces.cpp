#include "host/sim/pieces.h"

#include <cstring>

namespace tumble {

std::size_t frame_bytes(const OutputSet& outputs, const Episode& episode) {
  std::size_t floats = 0;
  for (int output = 0; output < kernel::kOutputCount; ++output) {
    floats += outputs[output] ? episode.source->frame_dims().floats(output) : 0;
  }
  return sizeof(float) * floats * episode.frames;
}

void allocate_rows(Piece& piece, const OutputSet& outputs, kernel::FrameDims shape,
                   std::int64_t rows) {
  for (int output = 0; output < kernel::kOutputCount; ++output) {
    if (outputs[output]) {
      piece.outputs[output] = std::make_unique_for_overwrite<float[]>(rows * shape.floats(output));
    }
  }
}

Piece empty_piece(const OutputSet& outputs, std::vector<Episode> episodes) {
  Piece piece;
  piece.episodes = std::move(episodes);
  for (const Episode& episode : piece.episodes) {
    piece.rows += episode.frames;
  }
  allocate_rows(piece, outputs, piece.frame_dims(), piece.rows);
  return piece;
}

void finish_piece(Piece& piece, std::span<const int> lanes,
                  std::span<const kernel::EpisodeResult> results) {
  std::int64_t planned = 0;
  piece.rows = 0;
  for (std::size_t e = 0; e < piece.episodes.size(); ++e) {
    kernel::EpisodeResult& result = piece.results.emplace_back(results[lanes[e]]);
    if (piece.episodes[e].is_lost && result.status == kernel::Status::kWhole) {
      result.status = kernel::Status::kLost;
    }
    for (int output = 0; output < kernel::kOutputCount && planned != piece.rows; ++output) {
      if (float* data = piece.outputs[output].get()) {
        const std::size_t width = piece.frame_dims().floats(output);
        std::memmove(data + piece.rows * width, data + planned * width,
                     result.frames * width * sizeof(float));
      }
    }
    planned += piece.episodes[e].frames;
    piece.rows += result.frames;
  }
}

}  // namespace tumble
