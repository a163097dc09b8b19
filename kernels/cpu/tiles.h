// The entry points that are compiled once for each instruction set.
#pragma once

#include "kernels/data/batch.h"

namespace tumble::kernel::cpu {

/// Runs the episodes from `first` on that fit in one tile. `tile` is aligned to 64 bytes.
using TileFunction = void(const Batch& batch, int first, void* tile);

TileFunction run_tile_portable, run_tile_avx2, run_tile_avx512, run_tile_neon;

}  // namespace tumble::kernel::cpu
