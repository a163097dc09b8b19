#include "kernels/cpu/launcher.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <numeric>
#include <utility>

#include "kernels/cpu/float_mode.h"

namespace tumble::kernel::cpu {
namespace {

constexpr int kMaxSliceFrames = 256;

/// Runs a batch with a tile for each gear, so that a vector's lanes need as many steps as each
/// other, and have much the same contacts. An episode that has no lane waits outside the tiles.
class GearedRun {
 public:
  GearedRun(const Batch& batch, const InstructionSet& set)
      : batch_(batch),
        set_(set),
        lanes_(set.lanes),
        size_(tile_size(*batch.rig)),
        scratch_(size_.whole * lanes_) {
    for (GearTile& tile : tiles_) {
      tile.episodes = tile.copies = episodes_from(batch.episodes);
    }
  }

  /// Runs a frame of one tile. Returns false when every episode is over.
  bool advance() {
    const int gear = next_gear();
    if (gear == kGearCount) {
      return false;
    }
    GearTile& tile = tiles_[gear];
    fill(tile);
    set_.run_tile(batch_,
                  {TileCall::kRun, tile.episodes.data(), tile.numbers.data(), scratch_.data(), 1});
    for (int lane = 0; lane < lanes_; ++lane) {
      const int e = tile.episodes[lane];
      if (e < batch_.episodes && (is_over(e) || tile_of(e) != gear)) {
        queue(e, tile.numbers.data() + lane);
        tile.episodes[lane] = batch_.episodes;
        --tile.count;
      }
    }
    return true;
  }

 private:
  struct Waiting {
    int episode;
    std::unique_ptr<float[]> kept;
  };

  struct GearTile {
    AlignedFloats numbers;  // what is kept; the tiles share their scratch
    std::array<int, kMaxLanes> episodes;
    std::array<int, kMaxLanes> copies;  // the episode whose numbers each lane was last given
    std::deque<Waiting> waiting;
    int count = 0;  // of the tile's episodes, in lanes or waiting
  };

  bool is_over(int e) const { return !is_under_way(batch_.specs[e], batch_.results[e]); }

  /// With no motors the first two gears cost the same, so they share a tile.
  int tile_of(int e) const {
    const int gear = batch_.results[e].gear_state.gear;
    return gear == kDriven && batch_.settings.drive == Drive::kUnpowered ? kFast : gear;
  }

  /// The highest gear whose tile is full, or else the highest that has an episode. New episodes
  /// begin only when no tile is full, so that few wait.
  int next_gear() {
    const auto first_with = [&](std::int64_t count) {
      const auto has_them = [&](const GearTile& tile) { return tile.count >= count; };
      return static_cast<int>(std::ranges::find_if(tiles_, has_them) - tiles_.begin());
    };
    for (;;) {
      if (tiles_[last_].count >= lanes_) {
        return last_;
      }
      if (const int gear = first_with(lanes_); gear < kGearCount) {
        return last_ = gear;
      }
      if (begun_ >= batch_.episodes) {
        return first_with(1);
      }
      begin_more();
    }
  }

  void begin_more() {
    set_.run_tile(batch_, {TileCall::kBegin, episodes_from(begun_).data(), scratch_.data()});
    for (int lane = 0; lane < lanes_ && begun_ < batch_.episodes; ++lane) {
      queue(begun_++, scratch_.data() + lane);
    }
  }

  /// Takes an episode out of its lane, to wait for a lane in its gear's tile.
  void queue(int e, const float* lane) {
    if (!is_over(e)) {
      GearTile& tile = tiles_[tile_of(e)];
      tile.waiting.push_back({e, std::make_unique_for_overwrite<float[]>(size_.kept)});
      copy(lane, lanes_, tile.waiting.back().kept.get(), 1);
      ++tile.count;
    }
  }

  /// A lane that gets no episode shadows the first that has one, so it adds no contact or
  /// iteration.
  void fill(GearTile& tile) {
    tile.numbers.grow_to(size_.kept * lanes_);
    float* numbers = tile.numbers.data();
    const auto is_empty = [&](int lane) { return tile.episodes[lane] >= batch_.episodes; };
    int shadowed = 0;
    for (int lane = set_.lanes - 1; lane >= 0; --lane) {
      if (is_empty(lane) && !tile.waiting.empty()) {
        tile.episodes[lane] = tile.copies[lane] = tile.waiting.front().episode;
        copy(tile.waiting.front().kept.get(), 1, numbers + lane, lanes_);
        tile.waiting.pop_front();
      }
      shadowed = is_empty(lane) ? shadowed : lane;
    }
    for (int lane = 0; lane < lanes_; ++lane) {
      if (const int e = tile.episodes[shadowed];
          is_empty(lane) && std::exchange(tile.copies[lane], e) != e) {
        copy(numbers + shadowed, lanes_, numbers + lane, lanes_);
      }
    }
  }

  void copy(const float* from, std::int64_t from_stride, float* to, std::int64_t to_stride) const {
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < size_.kept; ++i) {
      to[i * to_stride] = from[i * from_stride];
    }
  }

  const Batch& batch_;
  const InstructionSet& set_;
  std::int64_t lanes_;
  TileSize size_;
  AlignedFloats scratch_;
  std::array<GearTile, kGearCount> tiles_;
  int last_ = kDriven;  // the last full tile to run, which is in the cache
  int begun_ = 0;
};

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
  GearedRun tiles(batch, set);
  for (std::int64_t frames = 1; tiles.advance(); ++frames) {
    if (frames % kMaxSliceFrames == 0) {
      between_slices();
    }
  }
  between_slices();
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
