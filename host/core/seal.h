// A checksum of a whole file, in a line at its end. HDF5 passes over what follows its own data.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace tumble {

/// The sum of a file's little-endian 64-bit words, word i times 2i + 1, modulo 2¹²⁸. It shows any
/// change to one word, or to two bits. Unlike a hash, it can follow a file that is written out of
/// order, with no second reading.
class Seal {
 public:
  void add(std::uint64_t at, std::span<const std::byte> bytes) { sum_ += weigh(at, bytes); }
  void remove(std::uint64_t at, std::span<const std::byte> bytes) { sum_ -= weigh(at, bytes); }

  std::string line() const;

 private:
  __extension__ using Sum = unsigned __int128;

  static Sum weigh(std::uint64_t at, std::span<const std::byte> bytes);

  Sum sum_ = 0;
};

enum class SealState { kIntact, kBroken, kAbsent };

/// Reads the whole file. Throws InputError if it cannot.
SealState check_seal(const std::string& path);

/// A hash of a file's size and of its seal, which tells it from others. Throws InputError.
std::uint64_t fingerprint(const std::string& path);

}  // namespace tumble
