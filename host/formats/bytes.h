#pragma once

#include <bit>
#include <span>
#include <string>

namespace tumble {

static_assert(std::endian::native == std::endian::little, "as are the formats that are written");

template <class T>
void put_all(std::string& bytes, std::span<const T> values) {
  bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

template <class T>
void put(std::string& bytes, T value) {
  put_all<T>(bytes, {&value, 1});
}

/// For a format whose offsets are 32 bits. Throws InputError if it does not fit.
std::uint32_t to_offset(std::size_t bytes, const char* format);

}  // namespace tumble
