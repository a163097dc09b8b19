// Counter-based random numbers: a draw is a pure function of its key and its place.
#pragma once

#include <Random123/philox.h>

#include <cstdint>

#include "kernels/math/real.h"

namespace tumble::kernel {

/// Two independent numbers, each strictly between 0 and 1.
struct UniformPair {
  double first, second;
};

TUMBLE_INLINE r123::Philox4x32::ctr_type random_bits(std::uint64_t key, std::uint64_t stream,
                                                     std::uint64_t index) {
  const auto low = [](std::uint64_t x) { return static_cast<std::uint32_t>(x); };
  const r123::Philox4x32::ctr_type counter = {
      {low(stream), low(stream >> 32), low(index), low(index >> 32)}};
  return philox4x32_R(10, counter, {{low(key), low(key >> 32)}});
}

/// Close to a standard normal, with no logarithm to round differently: a sum of eight uniforms.
TUMBLE_INLINE float bell(std::uint64_t key, std::uint64_t stream, std::uint64_t index) {
  const r123::Philox4x32::ctr_type bits = random_bits(key, stream, index);
  int sum = -4 * 0xFFFF;
  for (const std::uint32_t word : bits.v) {
    sum += static_cast<int>((word & 0xFFFF) + (word >> 16));
  }
  return static_cast<float>(sum) * (1.22474487F / 65536);
}

TUMBLE_INLINE UniformPair uniform_pair(std::uint64_t key, std::uint64_t stream,
                                       std::uint64_t index) {
  const r123::Philox4x32::ctr_type bits = random_bits(key, stream, index);
  const auto uniform = [](std::uint64_t high, std::uint64_t rest) {
    return (static_cast<double>(high << 20 | rest >> 12) + 0.5) * 0x1p-52;
  };
  return {uniform(bits[0], bits[1]), uniform(bits[2], bits[3])};
}

}  // namespace tumble::kernel
