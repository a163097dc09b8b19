#pragma once

#include "kernels/math/real.h"

namespace tumble::kernel::cuda {

inline constexpr int kWarpSize = 32;

/// The threads that step one character: one, or a team. With `kAutoTeam`, a launcher times both.
inline constexpr int kTeam = 8;
inline constexpr int kAutoTeam = 0;

/// The GPU's Real: one `float`, padded to a float for each of a warp's characters.
///
/// Character i of a warp views the warp's tile from i floats past its start. Its numbers then fall
/// between those of the others, so accesses are coalesced and the tile is laid out as a CPU's is.
/// The padding is the other characters' data, so nothing here may copy or clear it. In registers,
/// the padding takes no room.
template <int Characters>
class WarpLane {
 public:
  WarpLane() = default;
  TUMBLE_INLINE WarpLane(float value) : value_(value) {}
  // NOLINTNEXTLINE(modernize-use-equals-default): the default would copy the padding
  TUMBLE_INLINE WarpLane(const WarpLane& other) : value_(other.value_) {}
  // NOLINTNEXTLINE(modernize-use-equals-default,bugprone-unhandled-self-assignment)
  TUMBLE_INLINE WarpLane& operator=(const WarpLane& other) {
    value_ = other.value_;
    return *this;
  }
  TUMBLE_INLINE operator float() const { return value_; }

 private:
  float value_;
  [[maybe_unused]] float other_lanes_[Characters - 1];
};

using ThreadReal = WarpLane<kWarpSize>;
using TeamReal = WarpLane<kWarpSize / kTeam>;

}  // namespace tumble::kernel::cuda

template <>
inline constexpr bool tumble::kernel::kWarpVotes<tumble::kernel::cuda::ThreadReal> = true;
