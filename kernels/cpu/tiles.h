// The entry points that are compiled once for each instruction set.
#pragma once

#include "kernels/search/search.h"

namespace tumble::kernel::cpu {

/// As the arguments of `run_tile`. With `to` 0 the episodes only begin, and that state is stored.
struct TileCall {
  int first;
  void* tile;  // aligned to 64 bytes, as `scratch` is
  void* scratch = nullptr;
  int from = 0, to = INT32_MAX;
};

/// Runs the episodes from `first` on that fit in one tile.
using TileFunction = void(const Batch& batch, const TileCall& call);

TileFunction run_tile_portable, run_tile_avx2, run_tile_avx512, run_tile_neon;

/// Runs a task's stage for the lanes from `first` on that fit in one tile.
using SearchFunction = void(SearchStage stage, const Search& search, int task, int first,
                            void* tile);

SearchFunction run_search_portable, run_search_avx2, run_search_avx512, run_search_neon;

}  // namespace tumble::kernel::cpu
