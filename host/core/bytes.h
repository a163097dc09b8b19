#pragma once

#include <bit>
#include <span>
#include <string>

#include "host/core/error.h"

namespace tumble {

static_assert(std::endian::native == std::endian::little, "as are the formats");

template <class T>
void put_all(std::string& bytes, std::span<const T> values) {
  bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

template <class T>
void put(std::string& bytes, T value) {
  put_all<T>(bytes, {&value, 1});
}

template <class T>
void put_at(std::string& bytes, std::size_t at, T value) {
  bytes.replace(at, sizeof value, reinterpret_cast<const char*>(&value), sizeof value);
}

/// Reads a little-endian number, or returns zero if the bytes end too soon.
template <class T>
T number_at(std::string_view bytes, std::size_t at) {
  T number = 0;
  if (at + sizeof number <= bytes.size()) {
    bytes.copy(reinterpret_cast<char*>(&number), sizeof number, at);
  }
  return number;
}

/// Narrows a size for a format with 32-bit offsets. Throws InputError if it does not fit.
inline std::uint32_t to_offset(std::size_t bytes, const char* format) {
  if (bytes >= UINT32_MAX) {
    throw InputError("the episode is over the 4 GiB limit of {}; run with a shorter --duration",
                     format);
  }
  return static_cast<std::uint32_t>(bytes);
}

}  // namespace tumble
