// Steps a batch on the calling thread, with a character in each vector lane.
#pragma once

#include <array>
#include <functional>
#include <string_view>
#include <vector>

#include "kernels/cpu/aligned_floats.h"
#include "kernels/cpu/tiles.h"

namespace tumble::kernel::cpu {

struct InstructionSet : Kernels {
  std::string_view name;
  int lanes;
};

/// The instruction sets that this processor runs, fastest first. The last is always "portable".
std::vector<InstructionSet> instruction_sets();

/// Consecutive episodes, for the lanes of a tile.
std::array<int, kMaxLanes> episodes_from(int first);

/// Runs all the episodes. A lane whose episode is over takes the next, so it is best that the
/// longest come first. `between_slices` is called every few seconds of motion.
void run(
    const Batch& batch, const InstructionSet& set,
    const std::function<void()>& between_slices = [] {});

/// One tile's episodes, run some frames at a time.
class SlicedTile {
 public:
  /// Begins the episodes from `first` on.
  SlicedTile(const Batch& batch, const InstructionSet& set, int first);

  /// Between calls, the batch's outputs and its plans' `first_row` may change.
  void run(const Batch& batch, int frames);

  /// The bodies' state in the first lane.
  std::vector<BodyState<float>> bodies(const RigSize& rig);

 private:
  InstructionSet set_;
  std::array<int, kMaxLanes> episodes_;
  AlignedFloats tile_;
};

}  // namespace tumble::kernel::cpu
