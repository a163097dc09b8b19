#include "kernels/cpu/stepper.h"

#include <algorithm>
#include <cstring>

#include "kernels/cpu/aligned_floats.h"
#include "kernels/cpu/float_mode.h"

namespace tumble::kernel::cpu {
namespace {

/// Calls `copy` with each range of bytes that is contiguous in both the source and the copy.
template <class Copy>
void for_each_contiguous(const Runs& runs, const Copy& copy) {
  auto* memory = static_cast<char*>(runs.memory);
  std::int64_t done = 0;
  for (const std::int64_t start : runs.starts) {
    if (runs.stride == 1) {
      copy(memory + 4 * start, 4 * done, 4 * runs.width);
    }
    for (std::int64_t i = 0; runs.stride != 1 && i < runs.width; ++i) {
      copy(memory + 4 * (start + i * runs.stride), 4 * (done + i), 4);
    }
    done += runs.width;
  }
}

class CpuStepper : public Stepper {
 public:
  CpuStepper(const InstructionSet& set, ForEach for_each)
      : set_(set), for_each_(std::move(for_each)) {}

  int lanes() const override { return set_.lanes; }
  /// A thread's tiles share one scratch, which then stays in its cache.
  int tile_reals(const TileSize& size) const override { return size.kept; }
  int gpu() const override { return -1; }

  std::shared_ptr<void> allocate(std::int64_t words) const override {
    const auto block = std::make_shared<AlignedFloats>(words);
    return {block, block->data()};
  }

  void write(const Runs& to, const void* from) const override {
    for_each_contiguous(to, [&](char* stored, std::int64_t at, std::size_t bytes) {
      std::memcpy(stored, static_cast<const char*>(from) + at, bytes);
    });
  }

  void read(const Runs& from, void* to) const override {
    for_each_contiguous(from, [&](const char* stored, std::int64_t at, std::size_t bytes) {
      std::memcpy(static_cast<char*>(to) + at, stored, bytes);
    });
  }

  void copy_out(const void* from, std::int64_t bytes, void* to) const override {
    std::memcpy(to, from, bytes);
  }

  bool is_valid(const GivenArray& array, int characters) const override {
    bool valid = true;
    for (int item = 0; item < characters * array.bodies; ++item) {
      valid &= array.is_valid(item);
    }
    return valid;
  }

  void give(const GivenRows& rows, int characters) const override {
    for (int item = 0; item < characters * rows.first.bodies; ++item) {
      rows(item);
    }
  }

  void step(const Batch& batch, const TileSize& size, float* tiles, int frames) const override {
    each_tile(batch, size, tiles, [&](TileCall call) {
      call.frames = frames;
      set_.run_tile(batch, call);
    });
  }

  /// Does all of a tile's work at once, while it is in the cache.
  void imitate(const Batch& batch, const Imitation& task, const TileSize& size,
               float* tiles) const override {
    each_tile(batch, size, tiles, [&](TileCall call) {
      const auto run = [&](TileCall::Work work, const Imitation* with) {
        set_.run_tile(batch, {work, call.episodes, call.tile, call.scratch, 1, with});
      };
      if (task.actions != nullptr) {
        run(TileCall::kAct, &task);
        run(TileCall::kRun, nullptr);
      }
      for (const int character : std::span(call.episodes, set_.lanes)) {
        if (task.restarts && task.is_over[character]) {
          task.pool.restart(character, 0, 1);
        }
      }
      run(TileCall::kObserve, &task);
    });
  }

 private:
  template <class Work>
  void each_tile(const Batch& batch, const TileSize& size, float* tiles, const Work& work) const {
    for_each_(batch.episodes / set_.lanes, [&](int tile) {
      const DefaultFloatMode mode;
      const int first = tile * set_.lanes;
      work({TileCall::kRun, episodes_from(first).data(), tiles + std::int64_t{first} * size.kept,
            thread_scratch(size)});
    });
  }

  float* thread_scratch(const TileSize& size) const {
    thread_local AlignedFloats scratch;
    scratch.grow_to(std::int64_t{size.whole} * set_.lanes);
    return scratch.data();
  }

  InstructionSet set_;
  ForEach for_each_;
};

}  // namespace

std::unique_ptr<Stepper> make_stepper(const InstructionSet& set, ForEach for_each) {
  return std::make_unique<CpuStepper>(set, std::move(for_each));
}

void begin_episodes(const Batch& batch, const InstructionSet& set, float* kept) {
  const DefaultFloatMode mode;
  const TileSize size = tile_size(*batch.rig);
  AlignedFloats tile(std::int64_t{size.whole} * set.lanes);
  const float* numbers = tile.data();
  for (int first = 0; first < batch.episodes; first += set.lanes) {
    for (const TileCall::Work work : {TileCall::kBegin, TileCall::kStoreStart}) {
      set.run_tile(batch, {work, episodes_from(first).data(), tile.data()});
    }
    for (int lane = 0; lane < std::min(set.lanes, batch.episodes - first); ++lane) {
      for (int i = 0; i < size.kept; ++i) {
        *kept++ = numbers[i * set.lanes + lane];
      }
    }
  }
}

}  // namespace tumble::kernel::cpu
