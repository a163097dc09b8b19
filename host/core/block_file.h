#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/core/seal.h"

namespace tumble {

/// A new file that is written mostly at its end. Whole blocks go to the disk in the background, and
/// past the page cache where the file system allows: the cache would cost a core a sixth of its
/// time, and crowd out everyone else's files. Failures are std::system_error.
class BlockFile {
 public:
  static constexpr std::size_t kBlock = std::size_t{8} << 20;

  /// The file must exist, and be empty.
  explicit BlockFile(const std::string& path);
  ~BlockFile();
  BlockFile(const BlockFile&) = delete;
  BlockFile& operator=(const BlockFile&) = delete;

  std::uint64_t size() const { return start_ + filled_; }
  void write(std::uint64_t at, std::span<const std::byte> bytes);
  /// What was never written reads as zeros.
  void read(std::uint64_t at, std::span<std::byte> bytes);
  /// Gives the file this size, puts its seal after that, and hands everything to the system.
  void finish(std::uint64_t size);

 private:
  /// Direct writes need whole pages. An aligned `new` would leave a hole in glibc's heap that the
  /// next file's blocks do not fit in.
  class Block {
   public:
    std::span<std::byte, kBlock> bytes();

   private:
    static constexpr std::size_t kPage = 4096;
    std::byte room_[kBlock + kPage];
  };

  /// A write to a block that has gone. It follows the next one, so that nobody waits for the disk.
  struct Patch {
    std::uint64_t at;
    std::vector<std::byte> bytes;
  };

  void apply(const std::vector<Patch>& patches);
  /// Until the system has every block that has gone, and every patch.
  void catch_up();
  void fill_to(std::size_t end);
  void ship();
  void finish_syncing();
  /// For the oldest block on its way, which it returns.
  std::unique_ptr<Block> wait();

  std::unique_ptr<Block> filling_;  // it starts at `start_`
  std::uint64_t start_ = 0;
  std::size_t filled_ = 0;
  std::vector<Patch> patches_;
  Seal seal_;  // of the blocks that have gone, which take their turns to add to it
  int plain_, direct_;
  std::deque<std::pair<std::unique_ptr<Block>, std::shared_future<void>>> shipped_;
  // They are never freed early, since each thread's heap would then keep room for its own.
  std::vector<std::unique_ptr<Block>> spare_;
  std::future<void> syncing_;
};

}  // namespace tumble
