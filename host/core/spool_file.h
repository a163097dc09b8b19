#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

namespace tumble {

/// Room on a disk for data that is made in one order and read in another. The file has no name, so
/// it goes with this object or with the process. Any thread may use it. Failures are
/// std::runtime_error.
class SpoolFile {
 public:
  explicit SpoolFile(std::filesystem::path folder);
  ~SpoolFile();
  SpoolFile(const SpoolFile&) = delete;
  SpoolFile& operator=(const SpoolFile&) = delete;

  void write(std::uint64_t at, std::span<const std::byte> bytes) const;
  void read(std::uint64_t at, std::span<std::byte> bytes) const;

 private:
  template <class Work>
  void explaining(const Work& work) const;

  std::filesystem::path folder_;
  int descriptor_ = -1;
};

}  // namespace tumble
