#include "host/recording/chunks.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "host/dataset/codec.h"

namespace tumble {

namespace {

Chunk gathered_chunk(const std::string& rig, std::size_t field, std::int64_t first_row,
                     std::vector<float> values, std::size_t size) {
  values.resize(size + 1);
  const std::span own(values.data(), size);
  return {rig, field, first_row, own, std::move(values)};
}

}  // namespace

void Chunk::encode(Compression compression) {
  const auto is_zero = [](float value) { return std::bit_cast<std::uint32_t>(value) == 0; };
  if (std::ranges::all_of(values, is_zero)) {
    return;
  }
  encoded = {reinterpret_cast<std::uint8_t*>(values.data()), values.size_bytes()};
  if (compression == Compression::kFast) {
    encoded = compress_chunk(values, values.size() / kChunkRows, [&](std::size_t size) {
      if (size <= encoded.size()) {
        return encoded.data();
      }
      gathered.resize(size / sizeof(float) + 2);
      return reinterpret_cast<std::uint8_t*>(gathered.data());
    });
  }
  checksum = fletcher32(encoded);
}

void Chunk::lend(const std::function<void(std::span<const std::uint8_t>)>& write) const {
  std::uint8_t* end = encoded.data() + encoded.size();
  std::uint32_t covered = 0;
  std::memcpy(&covered, end, sizeof covered);
  std::memcpy(end, &checksum, sizeof checksum);
  write({encoded.data(), encoded.size() + sizeof checksum});
  std::memcpy(end, &covered, sizeof covered);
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
    const std::size_t width = piece.frame_dims().floats(field.output);
    Tail& tail = tails[f];
    tail.chunk_size = kChunkRows * width;
    std::span<float> rest(piece.outputs[field.output].get(), piece.rows * width);
    while (!rest.empty()) {
      const auto taken = rest.first(std::min(rest.size(), tail.chunk_size - tail.values.size()));
      rest = rest.subspan(taken.size());
      if (taken.size() == tail.chunk_size && !rest.empty()) {
        chunks.push_back({layout.rig, f, tail.first_row, taken, {}});
      } else {
        tail.values.insert(tail.values.end(), taken.begin(), taken.end());
        if (tail.values.size() < tail.chunk_size) {
          break;
        }
        chunks.push_back(gathered_chunk(layout.rig, f, tail.first_row,
                                        std::exchange(tail.values, {}), tail.chunk_size));
      }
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
        chunks.push_back(
            gathered_chunk(rig, f, tail.first_row, std::move(tail.values), tail.chunk_size));
      }
    }
  }
  tails_.clear();
  return chunks;
}

}  // namespace tumble
