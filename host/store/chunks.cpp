#include "host/store/chunks.h"

#include <algorithm>
#include <utility>

#include "host/store/codec.h"

namespace tumble {

void Chunk::encode(Compression compression) {
  encoded = encode_chunk(gathered.empty() ? in_piece : gathered, compression == Compression::kFast);
  in_piece = {};
  gathered = std::vector<float>();
}

std::vector<Chunk> ChunkCutter::cut(const Piece& piece) {
  const Ragdoll& layout = piece.layout();
  std::vector<Tail>& tails = tails_[layout.rig];
  tails.resize(fields_.size());
  std::vector<Chunk> chunks;
  for (std::size_t f = 0; f < fields_.size(); ++f) {
    const Field& field = fields_[f];
    // A field that is not produced is zero throughout the job, and needs no chunks.
    if (!piece.outputs[field.output]) {
      continue;
    }
    const std::size_t width = piece.row_shape().floats(field.output);
    Tail& tail = tails[f];
    tail.chunk_size = kChunkRows * width;
    std::span<const float> rest(piece.outputs[field.output].get(), piece.rows * width);
    while (!rest.empty()) {
      const auto taken = rest.first(std::min(rest.size(), tail.chunk_size - tail.values.size()));
      rest = rest.subspan(taken.size());
      if (taken.size() < tail.chunk_size) {
        tail.values.insert(tail.values.end(), taken.begin(), taken.end());
        if (tail.values.size() < tail.chunk_size) {
          break;
        }
      }
      chunks.push_back({layout.rig, f, tail.first_row, taken, std::exchange(tail.values, {}), {}});
      tail.first_row += kChunkRows;
    }
  }
  return chunks;
}

std::vector<Chunk> ChunkCutter::finish() {
  std::vector<Chunk> chunks;
  for (auto& [rig, tails] : tails_) {
    for (std::size_t f = 0; f < tails.size(); ++f) {
      if (Tail& tail = tails[f]; !tail.values.empty()) {
        tail.values.resize(tail.chunk_size);
        chunks.push_back({rig, f, tail.first_row, {}, std::move(tail.values), {}});
      }
    }
  }
  tails_.clear();
  return chunks;
}

}  // namespace tumble
