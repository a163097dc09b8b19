#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace tumble::kernel::cpu {

/// A zeroed array that starts on a cache line. This class aligns it, and not the allocator: before
/// 2.38, glibc cannot fit an aligned block in the hole that the last one left, so its heap keeps
/// growing.
class AlignedFloats {
 public:
  explicit AlignedFloats(std::int64_t count = 0) { grow_to(count); }

  /// Growing does not keep the contents.
  void grow_to(std::int64_t count) {
    if (std::ssize(room_) < count + kSlack) {
      room_.resize(count + kSlack);
    }
  }

  float* data() {
    void* start = room_.data();
    std::size_t bytes = sizeof(float) * room_.size();
    return static_cast<float*>(std::align(kLine, 0, start, bytes));
  }

 private:
  static constexpr std::size_t kLine = 64;
  static constexpr std::int64_t kSlack = kLine / sizeof(float);

  std::vector<float> room_;
};

}  // namespace tumble::kernel::cpu
