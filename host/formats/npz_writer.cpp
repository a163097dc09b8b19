// A zip archive, not compressed, of .npy files.
#include <fmt/format.h>
#include <zlib.h>

#include "host/core/text.h"
#include "host/formats/bytes.h"
#include "host/formats/writers.h"

namespace tumble {
namespace {

std::u32string code_points(const std::string& text) {
  std::u32string all;
  for (const unsigned char byte : as_utf8(text)) {
    if (const int ones = std::countl_one(byte); ones == 1) {
      all.back() = all.back() << 6 | (byte & 0x3FU);
    } else {
      all.push_back(byte & (0x7FU >> ones));
    }
  }
  return all;
}

}  // namespace

template <class T>
void NpzWriter::add_array(const std::string& name, const Shape& shape, const std::string& type,
                          std::span<const T> values) {
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': (", type);
  for (const std::size_t extent : shape) {
    header += fmt::format("{},", extent);
  }
  header += ")}";
  header.resize((header.size() + 10) / 64 * 64 + 53, ' ');
  std::string array("\x93NUMPY\1\0", 8);
  put(array, static_cast<std::uint16_t>(header.size() + 1));
  array += header + '\n';
  put_all(array, values);

  // What the entry and the directory both say: version 2.0, a UTF-8 name, stored, 1 January 1980.
  const std::string file = name + ".npy";
  std::string shared;
  put_all<std::uint16_t>(shared, std::array<std::uint16_t, 5>{20, 0x800, 0, 0, 0x21});
  put(shared, static_cast<std::uint32_t>(
                  crc32_z(0, reinterpret_cast<const Bytef*>(array.data()), array.size())));
  put(shared, to_offset(array.size(), ".npz"));
  put(shared, to_offset(array.size(), ".npz"));
  put(shared, static_cast<std::uint32_t>(file.size()));

  directory_ += std::string("PK\1\2\24\0", 6) + shared + std::string(10, '\0');
  put(directory_, to_offset(entries_.size(), ".npz"));
  directory_ += file;
  entries_ += "PK\3\4" + shared + file + array;
  ++count_;
}

void NpzWriter::add(const std::string& name, const Shape& shape, const std::vector<float>& values) {
  add_array<float>(name, shape, "f4", values);
}

void NpzWriter::add(const std::string& name, const Shape& shape,
                    const std::vector<double>& values) {
  add_array<double>(name, shape, "f8", values);
}

void NpzWriter::add(const std::string& name, const Shape& shape,
                    const std::vector<std::int64_t>& values) {
  add_array<std::int64_t>(name, shape, "i8", values);
}

void NpzWriter::add(const std::string& name, const Shape& shape,
                    const std::vector<std::string>& values) {
  std::size_t width = 1;
  for (const std::string& text : values) {
    width = std::max(width, code_points(text).size());
  }
  std::u32string all;
  for (const std::string& text : values) {
    std::u32string own = code_points(text);
    own.resize(width);
    all += own;
  }
  add_array<char32_t>(name, shape, fmt::format("U{}", width), all);
}

std::string NpzWriter::finish() const {
  std::string bytes = entries_ + directory_ + std::string("PK\5\6\0\0\0\0", 8);
  put(bytes, count_);
  put(bytes, count_);
  put(bytes, to_offset(directory_.size(), ".npz"));
  put(bytes, to_offset(entries_.size(), ".npz"));
  return bytes + std::string(2, '\0');
}

}  // namespace tumble
