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

/// A new file that is written mostly at its end. Full blocks are sent to the disk in the
/// background, bypassing the page cache where the file system allows it. docs/results.md says
/// what that gains. Failures are std::system_error.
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
  /// Cuts the file to this size, appends its seal, and finishes every pending write.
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

  /// A write to a block that was already sent. It is sent with the next block, to avoid a wait.
  struct Patch {
    std::uint64_t at;
    std::vector<std::byte> bytes;
  };

  void apply(const std::vector<Patch>& patches);
  /// Waits until every sent block and every patch is written.
  void catch_up();
  void fill_to(std::size_t end);
  void ship();
  void finish_syncing();
  /// Waits for the oldest block that is being written, and returns it for reuse.
  std::unique_ptr<Block> wait();

  std::unique_ptr<Block> filling_;  // it starts at `start_`
  std::uint64_t start_ = 0;
  std::size_t filled_ = 0;
  std::vector<Patch> patches_;
  Seal seal_;  // of the sent blocks, which add to it in order
  int plain_, direct_;
  std::deque<std::pair<std::unique_ptr<Block>, std::shared_future<void>>> shipped_;
  // Blocks are reused and not freed, since each thread's heap would keep the room for one.
  std::vector<std::unique_ptr<Block>> spare_;
  std::future<void> syncing_;
};

}  // namespace tumble
