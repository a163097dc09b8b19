// The entry points that are compiled once for each instruction set.
#pragma once

#include "kernels/data/imitation.h"
#include "kernels/search/learning.h"

namespace tumble::kernel::cpu {

/// What to do with one tile. See `TileRun` and `ImitationTile`.
struct TileCall {
  enum Work { kBegin, kStoreStart, kRun, kAct, kObserve };

  Work work;
  const int* episodes;  // one for each lane
  void* tile;           // aligned to 64 bytes, as `scratch` is
  void* scratch = tile;
  int frames = 0;  // to run
  const Imitation* task = nullptr;
};

/// The lanes of the widest instruction set.
inline constexpr int kMaxLanes = 16;

/// One instruction set's build of the kernels.
struct Kernels {
  void (*run_tile)(const Batch& batch, const TileCall& call);
  /// Runs a task's stage for the lanes from `first` on that fit in one tile.
  void (*run_search)(SearchStage stage, const Search& search, int task, int first, void* tile);
  /// See `CrowdTile`.
  void (*run_crowd)(const CrowdRun& run, int first, void* tile, void* line);
  void (*multiply)(const MatrixProduct& product);
};

extern const Kernels kernels_portable, kernels_avx2, kernels_avx512, kernels_neon;

}  // namespace tumble::kernel::cpu
