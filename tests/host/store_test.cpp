// That HDF5 itself reads what is written is tested end to end, through h5py.
#include <cstring>

#include "host/dataset/codec.h"
#include "host/recording/chunks.h"
#include "tests/support/helpers.h"

namespace tumble::test {
namespace {

/// By the definition: big-endian words, and sums in ones' complement.
std::uint32_t slow_fletcher32(std::vector<std::uint8_t> bytes) {
  bytes.resize((bytes.size() + 1) / 2 * 2);
  const auto add = [](std::uint32_t a, std::uint32_t b) {
    return a + b > 0xFFFF ? a + b - 0xFFFF : a + b;
  };
  std::uint32_t sum = 0;
  std::uint32_t sum_of_sums = 0;
  for (std::size_t i = 0; i < bytes.size(); i += 2) {
    sum = add(sum, bytes[i] * 256 + bytes[i + 1]);
    sum_of_sums = add(sum_of_sums, sum);
  }
  return sum_of_sums << 16 | sum;
}

TEST(Codec, Fletcher32AgreesWithItsDefinition) {
  EXPECT_TRUE(rc::check([] {
    Random random;
    const int fill = random.below(4);
    std::vector<std::uint8_t> bytes(random.below(20000));
    for (std::uint8_t& byte : bytes) {
      byte = static_cast<std::uint8_t>(fill == 0 ? 0 : fill == 1 ? 255 : random.below(256));
    }
    RC_ASSERT(fletcher32(bytes) == slow_fletcher32(bytes));
  }));
}

TEST(Codec, AChunkOfAnyBytesIsReadBackAndSparesWhatFollowsIt) {
  EXPECT_TRUE(rc::check([] {
    Random random;
    const std::size_t width = 1 + random.below(random.below(4) == 0 ? 400 : 50);
    // Each byte repeats the row above or is drawn from some values, in shares from none to all.
    const int repeats = random.below(5);
    const int kinds = 1 << random.below(9);
    std::vector<std::uint8_t> bytes(4 * (kChunkRows * width + 1));
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      const bool is_repeat =
          i >= 4 * width && random.below(256) < (repeats > 0 ? 252 + repeats : 0);
      bytes[i] = is_repeat ? bytes[i - 4 * width] : static_cast<std::uint8_t>(random.below(kinds));
    }
    bytes[0] = 1;
    std::vector<float> values(bytes.size() / 4);
    std::memcpy(values.data(), bytes.data(), bytes.size());
    const bool compresses = random.below(4) > 0;
    Chunk chunk{"", 0, 0, std::span(values).first(kChunkRows * width), {}};
    chunk.encode(compresses ? Compression::kFast : Compression::kNone);
    std::vector<float> read(kChunkRows * width);
    chunk.lend([&](std::span<const std::uint8_t> stored) {
      RC_ASSERT(decode_chunk(stored, compresses, read.size(), 0, read));
    });
    read.push_back(values.back());
    RC_ASSERT(std::ranges::equal(std::as_bytes(std::span(read)), std::as_bytes(std::span(bytes))));
  }));
}

TEST(ChunkCutter, PiecesOfAnyLengthsComeOutAsWholeChunksInOrder) {
  auto source = std::make_shared<Source>();
  source->fit.ragdoll.bodies.resize(1);
  EXPECT_TRUE(rc::check([&] {
    Random random;
    ChunkCutter cutter(find_fields({"body_pos"}));
    std::vector<float> stream;
    std::vector<float> read;
    const auto take = [&](const std::vector<Chunk>& chunks) {
      for (const Chunk& chunk : chunks) {
        RC_ASSERT(chunk.first_row * 3 == std::ssize(read));
        const std::span<const float> values = chunk.values;
        RC_ASSERT(std::ssize(values) == kChunkRows * 3);
        read.insert(read.end(), values.begin(), values.end());
      }
    };
    for (int pieces = 0; pieces < 5; ++pieces) {
      Piece piece;
      piece.episodes.emplace_back().source = source;
      piece.rows = random.below(2) == 0 ? 128 * random.below(5) : random.below(700);
      piece.outputs[kernel::kBodyPos] = std::make_unique<float[]>(piece.rows * 3);
      for (int i = 0; i < piece.rows * 3; ++i) {
        piece.outputs[kernel::kBodyPos][i] = stream.emplace_back(stream.size() + 1);
      }
      take(cutter.cut(piece));
    }
    take(cutter.finish());
    stream.resize((stream.size() + kChunkRows * 3 - 1) / (kChunkRows * 3) * kChunkRows * 3);
    RC_ASSERT(read == stream);
  }));
}

}  // namespace
}  // namespace tumble::test
