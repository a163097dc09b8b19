// RFC 1951 has the format.
#include "host/dataset/row_deflate.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "host/core/wide.h"

namespace tumble {
namespace {

constexpr int kEndOfBlock = 256;
constexpr int kSymbols = 285;  // the literals, the end, and the lengths of matches
constexpr int kMaxBits = 14;   // of a code, so that four fit in a word
/// Bytes are compared in groups of this many, and a match has at most kMaxMatch.
constexpr std::size_t kGroup = 8;
constexpr std::size_t kMaxMatch = 256;
/// One group in this many is counted, to choose the code. The number is prime, so that the samples
/// cover all columns.
constexpr std::size_t kSampling = 7;

struct Code {
  std::uint32_t bits, length;
};

/// A length or a distance is coded as a symbol for its highest bits, and then the rest as they are.
struct Split {
  int symbol;
  Code rest;
};

Split split(std::size_t number, int high_bits) {
  const int low_bits = std::max(0, static_cast<int>(std::bit_width(number)) - high_bits);
  return {(low_bits << (high_bits - 1)) + static_cast<int>(number >> low_bits),
          {static_cast<std::uint32_t>(number & ((1U << low_bits) - 1)),
           static_cast<std::uint32_t>(low_bits)}};
}

Split split_length(std::size_t length) {
  const Split parts = split(length - 3, 3);
  return {kEndOfBlock + 1 + parts.symbol, parts.rest};
}

/// A word is sent from its highest bit, and all else from the lowest.
Code reversed(std::uint32_t bits, std::uint32_t length) {
  bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
  bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
  bits = (bits & 0x0F0F) << 4 | (bits >> 4 & 0x0F0F);
  return {((bits & 0xFF) << 8 | bits >> 8) >> (16 - length), length};
}

class BitWriter {
 public:
  explicit BitWriter(std::uint8_t* out) : out_(out) {}

  /// At most 56 bits may be added between flushes.
  void add(Code code) {
    bits_ |= std::uint64_t{code.bits} << count_;
    count_ += code.length;
  }

  void flush() {
    std::memcpy(out_, &bits_, sizeof bits_);
    out_ += count_ / 8;
    bits_ >>= count_ & ~7U;
    count_ %= 8;
  }

  void put(Code code) {
    add(code);
    flush();
  }

  std::uint8_t* end() const { return out_ + (count_ > 0 ? 1 : 0); }

 private:
  std::uint8_t* out_;
  std::uint64_t bits_ = 0;
  std::uint32_t count_ = 0;
};

/// A complete prefix code with a word for every symbol: Shannon's lengths, shortened into the room
/// that rounding leaves.
std::array<Code, kSymbols> make_code(const std::array<std::uint32_t, kSymbols>& counts) {
  std::uint64_t total = 1;
  for (const std::uint32_t count : counts) {
    total += count;
  }
  // The unit is the longest word's share of the code space. Each symbol gets at least one unit.
  std::array<std::uint32_t, kSymbols> shares{};
  const std::uint64_t per_count = (std::uint64_t{(1U << kMaxBits) - kSymbols} << 32) / total;
  std::uint32_t room = 1U << kMaxBits;
  for (int s = 0; s < kSymbols; ++s) {
    const std::uint64_t share = counts[s] * per_count >> 32;
    shares[s] = std::bit_floor(std::clamp<std::uint32_t>(share, 1, 1U << (kMaxBits - 1)));
    room -= shares[s];
  }
  std::array<int, kSymbols> order{};
  const auto counted = std::ranges::count_if(counts, [](std::uint32_t n) { return n > 0; });
  for (int s = 0, first = 0, last = static_cast<int>(counted); s < kSymbols; ++s) {
    order[counts[s] > 0 ? first++ : last++] = s;
  }
  std::stable_sort(order.begin(), order.begin() + counted, [&](int a, int b) {
    return std::uint64_t{counts[a]} * shares[b] > std::uint64_t{counts[b]} * shares[a];
  });
  while (room > 0) {
    for (const int s : order) {
      if (shares[s] <= room && shares[s] < 1U << (kMaxBits - 1)) {
        room -= shares[s];
        shares[s] *= 2;
      }
    }
  }
  // Words are given out from the shortest to the longest.
  std::array<std::uint32_t, kMaxBits + 2> next{};
  const auto length = [&](int s) { return kMaxBits - std::countr_zero(shares[s]); };
  for (int s = 0; s < kSymbols; ++s) {
    next[length(s) + 1] += shares[s];
  }
  for (int bits = 1; bits <= kMaxBits; ++bits) {
    next[bits] += next[bits - 1];
  }
  std::array<Code, kSymbols> codes{};
  for (int s = 0; s < kSymbols; ++s) {
    codes[s] = reversed(next[length(s)] >> (kMaxBits - length(s)), length(s));
    next[length(s)] += shares[s];
  }
  return codes;
}

/// The header of a last block with these codes, and with one distance, whose word is a zero bit.
void put_header(BitWriter& out, const std::array<Code, kSymbols>& codes, int distance) {
  out.put({0b101, 3});
  out.put({kSymbols - 257, 5});
  out.put({static_cast<std::uint32_t>(distance), 5});
  // Each word's length is given in four bits, and the three symbols for repeats are not used.
  out.put({19 - 4, 4});
  for (int i = 0; i < 19; ++i) {
    out.put({i < 3 ? 0U : 4U, 3});
  }
  for (const Code& code : codes) {
    out.put(reversed(code.length, 4));
  }
  for (int symbol = 0; symbol <= distance; ++symbol) {
    out.put(reversed(symbol == distance ? 1 : 0, 4));
  }
}

}  // namespace

TUMBLE_WIDE std::uint8_t* deflate_rows(std::span<const std::uint8_t> bytes, std::size_t width,
                                       std::uint8_t* out) {
  const std::uint8_t* in = bytes.data();
  const std::size_t end = bytes.size() / kGroup * kGroup;
  const auto repeats = [&](std::size_t at) {
    return at >= width && std::memcmp(in + at, in + at - width, kGroup) == 0;
  };
  const auto match_at = [&](std::size_t at) {
    std::size_t length = 0;
    while (length < kMaxMatch && at + length < end && repeats(at + length)) {
      length += kGroup;
    }
    return length;
  };

  std::array<std::uint32_t, kSymbols> counts{};
  for (std::size_t at = 0; at < end; at += kSampling * kGroup) {
    if (!repeats(at)) {
      std::for_each_n(in + at, kGroup, [&](std::uint8_t byte) { ++counts[byte]; });
    } else if (at % kMaxMatch == 0 || !repeats(at - kGroup)) {
      ++counts[split_length(match_at(at)).symbol];
    }
  }
  const std::array<Code, kSymbols> codes = make_code(counts);
  const Split distance = split(width - 1, 2);

  BitWriter writer(out);
  put_header(writer, codes, distance.symbol);
  for (std::size_t at = 0; at < end;) {
    if (const std::size_t length = match_at(at); length > 0) {
      const auto [symbol, rest] = split_length(length);
      writer.add(codes[symbol]);
      writer.add(rest);
      writer.put({distance.rest.bits << 1, distance.rest.length + 1});
      at += length;
      continue;
    }
    for (const std::size_t group_end = at + kGroup; at < group_end; at += 4) {
      const Code four[] = {codes[in[at]], codes[in[at + 1]], codes[in[at + 2]], codes[in[at + 3]]};
      std::ranges::for_each(four, [&](Code code) { writer.add(code); });
      writer.flush();
    }
  }
  for (const std::uint8_t byte : bytes.subspan(end)) {
    writer.put(codes[byte]);
  }
  writer.put(codes[kEndOfBlock]);
  return writer.end();
}

}  // namespace tumble
