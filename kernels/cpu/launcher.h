// Steps a batch on the calling thread, with a character in each vector lane.
#pragma once

#include <string_view>
#include <vector>

#include "kernels/cpu/tiles.h"

namespace tumble::kernel::cpu {

struct InstructionSet {
  std::string_view name;
  int lanes;
  TileFunction* run_tile;
  SearchFunction* run_search;
};

/// Those that this processor runs, fastest first. The last is always "portable".
std::vector<InstructionSet> instruction_sets();

/// A tile runs as long as its longest episode, so neighbours should be alike in length.
void run(const Batch& batch, const InstructionSet& set);

}  // namespace tumble::kernel::cpu
