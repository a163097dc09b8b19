#pragma once

#include <cstdint>
#include <filesystem>

#include <string>
#include <string_view>

namespace tumble {

/// The whole of a file of at most `most_bytes`. Throws InputError.
std::string read_file(const std::filesystem::path& path, std::uintmax_t most_bytes);

/// An output that appears under its name only when it is complete and on the disk. Until then it
/// has a hidden name in the same folder, and it is removed if anything goes wrong.
class PendingFile {
 public:
  /// Throws InputError if the target exists and may not be replaced, or cannot be made.
  PendingFile(std::filesystem::path target, bool overwrite);
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  /// Where to write meanwhile.
  const std::filesystem::path& path() const { return temporary_; }

  void publish();

  /// Removes the newest pending file, if there is one. It is safe in a signal handler.
  static void abandon_newest() noexcept;

 private:
  void forget();

  std::filesystem::path target_, temporary_;
  bool overwrite_;
  bool keep_ = false;
  int descriptor_ = -1;
};

/// Writes a small file as a PendingFile.
void write_file(const std::filesystem::path& path, std::string_view bytes, bool overwrite);

}  // namespace tumble
