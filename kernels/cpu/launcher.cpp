#include "kernels/cpu/launcher.h"

#include <algorithm>
#include <numeric>

#include "kernels/cpu/float_mode.h"

namespace tumble::kernel::cpu {
namespace {

/// Hands a batch's episodes to lanes, in order. They are begun a tile at a time, and then wait
/// here.
class EpisodeQueue {
 public:
  EpisodeQueue(const Batch& batch, const InstructionSet& set)
      : batch_(batch), set_(set), size_(tile_size(*batch.rig)) {}

  bool is_empty() const { return next_ >= batch_.episodes; }
  /// Whether `fill_tile` may be called.
  bool has_none_begun() const { return next_ % set_.lanes == 0; }

  void fill_tile(float* tile, std::array<int, kMaxLanes>& episodes) {
    episodes = episodes_from(next_);
    set_.run_tile(batch_, {TileCall::kBegin, episodes.data(), tile});
    next_ += set_.lanes;
  }

  /// Returns the episode that the lane now has.
  int fill_lane(float* tile, int lane) {
    const std::int64_t lanes = set_.lanes;
    waiting_.grow_to(size_.whole * lanes);
    if (has_none_begun()) {
      set_.run_tile(batch_, {TileCall::kBegin, episodes_from(next_).data(), waiting_.data()});
    }
    const float* from = waiting_.data() + next_ % lanes;
    for (int i = 0; i < size_.kept; ++i) {
      tile[i * lanes + lane] = from[i * lanes];
    }
    return next_++;
  }

 private:
  const Batch& batch_;
  const InstructionSet& set_;
  TileSize size_;
  AlignedFloats waiting_;
  int next_ = 0;
};

/// An episode that fails early leaves its lane idle for at most this many frames.
constexpr int kFramesBetweenRefills = 16;
constexpr int kMaxSliceFrames = 256;

}  // namespace

std::vector<InstructionSet> instruction_sets() {
  std::vector<InstructionSet> sets;
#if defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  if (avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512cd")) {
    sets.push_back({kernels_avx512, "avx512", 16});
  }
  if (avx2) {
    sets.push_back({kernels_avx2, "avx2", 8});
  }
#elif defined(__aarch64__)
  sets.push_back({kernels_neon, "neon", 4});
#endif
  sets.push_back({kernels_portable, "portable", 1});
  return sets;
}

std::array<int, kMaxLanes> episodes_from(int first) {
  std::array<int, kMaxLanes> episodes{};
  std::iota(episodes.begin(), episodes.end(), first);
  return episodes;
}

void run(const Batch& batch, const InstructionSet& set,
         const std::function<void()>& between_slices) {
  const DefaultFloatMode mode;
  AlignedFloats tile(std::int64_t{tile_size(*batch.rig).whole} * set.lanes);
  EpisodeQueue queue(batch, set);
  std::array<int, kMaxLanes> episodes = episodes_from(batch.episodes);
  const auto frames_left = [&](int e) {
    return e < batch.episodes && is_under_way(batch.plans[e], batch.results[e])
               ? batch.plans[e].frames - batch.results[e].frames
               : 0;
  };
  const auto is_idle = [&] {
    return std::none_of(episodes.begin(), episodes.begin() + set.lanes, frames_left);
  };
  while (!queue.is_empty() || !is_idle()) {
    if (queue.has_none_begun() && is_idle()) {
      queue.fill_tile(tile.data(), episodes);
    }
    int frames = kFramesBetweenRefills;
    for (int lane = 0; lane < set.lanes; ++lane) {
      if (frames_left(episodes[lane]) == 0 && !queue.is_empty()) {
        episodes[lane] = queue.fill_lane(tile.data(), lane);
      }
      frames = std::min(frames, frames_left(episodes[lane]));
    }
    set.run_tile(batch, {TileCall::kRun, episodes.data(), tile.data(), tile.data(),
                         queue.is_empty() ? kMaxSliceFrames : frames});
    between_slices();
  }
}

SlicedTile::SlicedTile(const Batch& batch, const InstructionSet& set, int first)
    : set_(set),
      episodes_(episodes_from(first)),
      tile_(std::int64_t{tile_size(*batch.rig).whole} * set.lanes) {
  const DefaultFloatMode mode;
  set_.run_tile(batch, {TileCall::kBegin, episodes_.data(), tile_.data()});
}

void SlicedTile::run(const Batch& batch, int frames) {
  const DefaultFloatMode mode;
  set_.run_tile(batch, {TileCall::kRun, episodes_.data(), tile_.data(), tile_.data(), frames});
}

std::vector<BodyState<float>> SlicedTile::bodies(const RigSize& rig) {
  std::vector<BodyState<float>> all(rig.bodies);
  const std::int64_t count = std::int64_t{rig.bodies} * kRealsIn<float, BodyState<float>>;
  const std::int64_t first = tile_size(rig).record - count;
  for (std::int64_t i = 0; i < count; ++i) {
    reinterpret_cast<float*>(all.data())[i] = tile_.data()[(first + i) * set_.lanes];
  }
  return all;
}

}  // namespace tumble::kernel::cpu
