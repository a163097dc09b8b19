#include "host/core/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <random>
#include <system_error>

#include "host/core/error.h"

namespace tumble {
namespace fs = std::filesystem;
namespace {

std::atomic<const char*> newest_pending = nullptr;

std::string last_error() { return std::generic_category().message(errno); }

/// Some file systems cannot sync a folder. The file is whole either way.
void sync_folder(const fs::path& folder) {
  if (const int descriptor = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
    ::fsync(descriptor);
    ::close(descriptor);
  }
}

/// Zero, or the error, which is EEXIST if `to` exists.
int rename_without_replacing(const fs::path& from, const fs::path& to) {
  if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) {
    return 0;
  }
  // NFS lacks that flag, but a hard link also refuses to replace.
  if (errno != EEXIST && ::link(from.c_str(), to.c_str()) == 0) {
    ::unlink(from.c_str());
    return 0;
  }
  if (errno == EEXIST || ::access(to.c_str(), F_OK) == 0) {
    return EEXIST;
  }
  return std::rename(from.c_str(), to.c_str()) == 0 ? 0 : errno;
}

}  // namespace

std::string read_file(const fs::path& path, std::uintmax_t most_bytes) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) {
    throw InputError("{}: {}; check the path", path.string(), error.message());
  }
  if (!fs::is_regular_file(status)) {
    throw InputError("{}: this is not a regular file; name a file", path.string());
  }
  const std::uintmax_t size = fs::file_size(path, error);
  if (!error && size > most_bytes) {
    const bool large = most_bytes >> 30 != 0;
    throw InputError("{}: the file is over the limit of {} {}; split it", path.string(),
                     most_bytes >> (large ? 30 : 20), large ? "GiB" : "MiB");
  }
  std::ifstream in(path, std::ios::binary);
  std::string bytes(error ? 0 : size, '\0');
  if (error || !in.read(bytes.data(), static_cast<std::streamsize>(bytes.size()))) {
    throw InputError("{}: cannot read it: {}", path.string(), last_error());
  }
  return bytes;
}

PendingFile::PendingFile(fs::path target, bool overwrite)
    : target_(std::move(target)), overwrite_(overwrite) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(target_, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status) && !fs::is_symlink(status)) {
    throw InputError("{}: this is a folder or a device; choose another name", target_.string());
  }
  if (fs::exists(status) && !overwrite_) {
    throw InputError("{}: the file exists; add --overwrite to replace it, or choose another name",
                     target_.string());
  }
  temporary_ = target_.parent_path() / fmt::format(".{}.{:08x}.tmp",
                                                   target_.filename().string().substr(0, 200),
                                                   std::random_device()());
  descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    throw InputError("{}: cannot make it: {}; choose a folder that exists and can be written to",
                     target_.string(), last_error());
  }
  newest_pending = temporary_.c_str();
}

PendingFile::~PendingFile() {
  ::close(descriptor_);
  if (!keep_) {
    ::unlink(temporary_.c_str());
  }
  forget();
}

void PendingFile::forget() {
  const char* own = temporary_.c_str();
  newest_pending.compare_exchange_strong(own, nullptr);
}

void PendingFile::publish() {
  if (::fsync(descriptor_) != 0) {
    throw std::system_error(errno, std::generic_category(), target_.string() + ": cannot write it");
  }
  // The work is done, so it is kept even if it cannot have its name.
  keep_ = true;
  forget();
  const int error = !overwrite_ ? rename_without_replacing(temporary_, target_)
                    : std::rename(temporary_.c_str(), target_.c_str()) == 0 ? 0
                                                                            : errno;
  if (error != 0) {
    throw std::system_error(error, std::generic_category(),
                            fmt::format("the finished output is in {}, as it could not become {}",
                                        temporary_.string(), target_.string()));
  }
  sync_folder(target_.has_parent_path() ? target_.parent_path() : ".");
}

void PendingFile::abandon_newest() noexcept {
  if (const char* path = newest_pending.exchange(nullptr)) {
    ::unlink(path);
  }
}

void write_file(const fs::path& path, std::string_view bytes, bool overwrite) {
  PendingFile file(path, overwrite);
  std::ofstream out(file.path(), std::ios::binary);
  out << bytes;
  out.close();
  if (!out) {
    throw std::runtime_error(fmt::format("{}: cannot write it: {}", path.string(), last_error()));
  }
  file.publish();
}

}  // namespace tumble
