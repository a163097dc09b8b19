#include "host/core/spool_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "host/core/descriptors.h"

namespace tumble {

void MappedBytes::release_pages() const {
  constexpr std::size_t kWorthReleasing = std::size_t{8} << 20;
  if (size_ > kWorthReleasing) {
    ::madvise(start_.get(), size_, MADV_DONTNEED);
  }
}

SpoolFile::SpoolFile(std::filesystem::path folder)
    : folder_(folder.empty() ? std::filesystem::temp_directory_path() : std::move(folder)) {
  std::string name = (folder_ / ".tumble-spool-XXXXXX").string();
  descriptor_ = ::mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) {
    fail(errno);
  }
  ::unlink(name.c_str());
}

SpoolFile::~SpoolFile() { ::close(descriptor_); }

void SpoolFile::fail(int error) const {
  throw std::runtime_error(
      fmt::format("{}: cannot keep a run's scratch data there: {}; check "
                  "the disk's free space and quota",
                  folder_.string(), std::generic_category().message(error)));
}

void SpoolFile::write(std::uint64_t at, std::span<const std::byte> bytes) const {
  try {
    write_all(descriptor_, at, bytes);
  } catch (const std::system_error& error) {
    fail(error.code().value());
  }
}

void SpoolFile::read(std::uint64_t at, std::span<std::byte> bytes) const {
  try {
    read_all(descriptor_, at, bytes);
  } catch (const std::system_error& error) {
    fail(error.code().value());
  }
}

MappedBytes SpoolFile::map(std::size_t size) const {
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor_, 0);
  if (start == MAP_FAILED) {
    fail(errno);
  }
  return {{static_cast<std::byte*>(start), [size](std::byte* block) { ::munmap(block, size); }},
          size};
}

}  // namespace tumble
