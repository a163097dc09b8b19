#include "host/core/spool_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "host/core/descriptors.h"

namespace tumble {

template <class Work>
void SpoolFile::explaining(const Work& work) const {
  try {
    work();
  } catch (const std::system_error& error) {
    throw std::runtime_error(
        fmt::format("{}: cannot keep long episodes' frames there until they are written: {}; check "
                    "the disk's free space and quota",
                    folder_.string(), error.what()));
  }
}

SpoolFile::SpoolFile(std::filesystem::path folder) : folder_(std::move(folder)) {
  explaining([&] {
    std::string name = (folder_ / ".tumble-spool-XXXXXX").string();
    descriptor_ = ::mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) {
      fail_with_errno();
    }
    ::unlink(name.c_str());
  });
}

SpoolFile::~SpoolFile() { ::close(descriptor_); }

void SpoolFile::write(std::uint64_t at, std::span<const std::byte> bytes) const {
  explaining([&] { write_all(descriptor_, at, bytes); });
}

void SpoolFile::read(std::uint64_t at, std::span<std::byte> bytes) const {
  explaining([&] { read_all(descriptor_, at, bytes); });
}

}  // namespace tumble
