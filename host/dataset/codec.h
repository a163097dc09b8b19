// A chunk of floats as HDF5's own filters would store it, so that any thread can do the work.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace tumble {

/// Applies shuffle and deflate to rows of `width` values. The bytes go to room(size), which is
/// called after the values have been read, and so may return the values' own memory.
std::span<std::uint8_t> compress_chunk(std::span<const float> values, std::size_t width,
                                       const std::function<std::uint8_t*(std::size_t)>& room);

/// Decodes a chunk of `count` floats into `values`, from index `first`. False if it is damaged.
bool decode_chunk(std::span<const std::uint8_t> bytes, bool compressed, std::size_t count,
                  std::size_t first, std::span<float> values);

std::uint32_t fletcher32(std::span<const std::uint8_t> bytes);

}  // namespace tumble
