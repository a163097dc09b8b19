// A chunk of floats as HDF5's own filters would store it, so that any thread can do the work.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tumble {

/// With `compress`: shuffle, deflate and Fletcher-32. Without: Fletcher-32 alone. It is empty if
/// every value is zero, since HDF5 reads a chunk that was never written as zeros.
std::vector<std::uint8_t> encode_chunk(std::span<const float> values, bool compress);

/// Fills `values` from the `first` on of a chunk of `count`. Says whether the chunk is sound.
bool decode_chunk(std::span<const std::uint8_t> bytes, bool compressed, std::size_t count,
                  std::size_t first, std::span<float> values);

std::uint32_t fletcher32(std::span<const std::uint8_t> bytes);

}  // namespace tumble
