#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

namespace tumble {

/// Bytes of a file, mapped for reading. Copies share the mapping, which outlives the file.
class MappedBytes {
 public:
  MappedBytes() = default;
  MappedBytes(std::shared_ptr<std::byte> start, std::size_t size)
      : start_(std::move(start)), size_(size) {}

  std::span<const std::byte> view() const { return {start_.get(), size_}; }
  /// Drops a large mapping's pages from the process's memory. They return when they are read.
  void release_pages() const;

 private:
  std::shared_ptr<std::byte> start_;
  std::size_t size_ = 0;
};

/// A scratch file for data that is made in one order and read in another. It is unlinked at once,
/// so it vanishes with this object or the process. Thread-safe. Failures are std::runtime_error.
class SpoolFile {
 public:
  /// An empty folder means the system's temporary one.
  explicit SpoolFile(std::filesystem::path folder);
  ~SpoolFile();
  SpoolFile(const SpoolFile&) = delete;
  SpoolFile& operator=(const SpoolFile&) = delete;

  void write(std::uint64_t at, std::span<const std::byte> bytes) const;
  void read(std::uint64_t at, std::span<std::byte> bytes) const;
  /// The first `size` bytes, which must have been written.
  MappedBytes map(std::size_t size) const;

 private:
  [[noreturn]] void fail(int error) const;

  std::filesystem::path folder_;
  int descriptor_ = -1;
};

}  // namespace tumble
