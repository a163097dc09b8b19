// Counter-based random numbers: a draw is a pure function of its key and its place.
#pragma once

#include <cstdint>

#include "kernels/math/real.h"

namespace tumble::kernel {

/// Two independent numbers, each strictly between 0 and 1.
struct UniformPair {
  double first, second;
};

struct RandomBits {
  std::uint32_t v[4];
};

/// Philox4x32-10, of Salmon and others (2011). It is written out since the authors' Random123 is
/// not in every package manager; a test holds it to that library's bits.
TUMBLE_INLINE RandomBits random_bits(std::uint64_t key, std::uint64_t stream, std::uint64_t index) {
  const auto low = [](std::uint64_t x) { return static_cast<std::uint32_t>(x); };
  RandomBits bits{{low(stream), low(stream >> 32), low(index), low(index >> 32)}};
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * bits.v[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * bits.v[2];
    bits = {{low(second >> 32) ^ bits.v[1] ^ (low(key) + round * 0x9E3779B9), low(second),
             low(first >> 32) ^ bits.v[3] ^ (low(key >> 32) + round * 0xBB67AE85), low(first)}};
  }
  return bits;
}

/// A triangular random number with a variance of 1.
TUMBLE_INLINE float triangular(std::uint32_t bits) {
  return static_cast<float>(static_cast<int>((bits & 0xFFFF) + (bits >> 16)) - 0xFFFF) *
         (2.44948974F / 65536);
}

/// Close to a standard normal, with no logarithm to round differently: a sum of eight uniforms.
TUMBLE_INLINE float approximate_normal(std::uint64_t key, std::uint64_t stream,
                                       std::uint64_t index) {
  const RandomBits bits = random_bits(key, stream, index);
  int sum = -4 * 0xFFFF;
  for (const std::uint32_t word : bits.v) {
    sum += static_cast<int>((word & 0xFFFF) + (word >> 16));
  }
  return static_cast<float>(sum) * (1.22474487F / 65536);
}

TUMBLE_INLINE UniformPair uniform_pair(std::uint64_t key, std::uint64_t stream,
                                       std::uint64_t index) {
  const RandomBits bits = random_bits(key, stream, index);
  const auto uniform = [](std::uint64_t high, std::uint64_t rest) {
    return (static_cast<double>(high << 20 | rest >> 12) + 0.5) * 0x1p-52;
  };
  return {uniform(bits.v[0], bits.v[1]), uniform(bits.v[2], bits.v[3])};
}

}  // namespace tumble::kernel
