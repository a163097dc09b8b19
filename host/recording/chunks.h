// Cuts the stream of frames into the file's chunks. None of this calls HDF5, whose one lock would
// keep it to one thread.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "host/job/fields.h"
#include "host/sim/backend.h"

namespace tumble {

/// For the humanoid this is 48 KiB of positions: cheap to read for one training window, yet large
/// enough to compress.
inline constexpr std::int64_t kChunkRows = 256;

/// A chunk is encoded where it lies, so its bytes are not copied until they go to the file.
struct Chunk {
  std::string rig;
  std::size_t field;  // an index among the stored fields
  std::int64_t first_row;
  /// The values lie in a piece, or in `gathered`. In both cases, at least one more float follows.
  std::span<float> values;
  std::vector<float> gathered;
  /// Stays empty if all values are zero, since HDF5 reads an unwritten chunk as zeros.
  std::span<std::uint8_t> encoded = {};
  std::uint32_t checksum = 0;

  /// Overwrites the values.
  void encode(Compression compression);

  /// Calls `write` with the bytes that the file holds. During the call, the checksum overwrites the
  /// bytes after the chunk, so no other thread may be using the chunk's piece.
  void lend(const std::function<void(std::span<const std::uint8_t>)>& write) const;
};

class ChunkCutter {
 public:
  explicit ChunkCutter(std::vector<Field> fields) : fields_(std::move(fields)) {}

  /// Returns the chunks that this piece completes. The piece must outlive them.
  std::vector<Chunk> cut(const Piece& piece);
  /// Returns each array's last chunk, padded with zeros.
  std::vector<Chunk> finish();

 private:
  struct Tail {
    std::int64_t first_row = 0;
    std::size_t chunk_size = 0;
    std::vector<float> values;
  };

  std::vector<Field> fields_;
  std::map<std::string, std::vector<Tail>> tails_;  // by rig, then by field
};

}  // namespace tumble
