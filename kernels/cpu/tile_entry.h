#pragma once

#include "kernels/cpu/tiles.h"
#include "kernels/physics/episode.h"

namespace tumble::kernel::cpu {

/// The body of each TileFunction.
template <class R>
TUMBLE_INLINE void enter_tile(const Batch& batch, const TileCall& call) {
  R* tile = static_cast<R*>(call.tile);
  R* scratch = static_cast<R*>(call.scratch);
  with_drive(batch.settings.drive, [&](auto drive) {
    run_tile<decltype(drive)::kValue>(batch, call.first, tile, call.from, call.to, scratch);
  });
  if (call.to == 0) {
    TileRun<Drive::kUnpowered, R>(batch, call.first, tile, scratch).store_start();
  }
}

}  // namespace tumble::kernel::cpu
