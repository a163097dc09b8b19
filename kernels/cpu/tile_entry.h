#pragma once

#include "kernels/cpu/tiles.h"
#include "kernels/episode/tile_run.h"

namespace tumble::kernel::cpu {

/// The body of each TileFunction.
template <class R>
TUMBLE_INLINE void enter_tile(const Batch& batch, const TileCall& call) {
  const TileRun<R> run(batch, *batch.rig, call.episodes,
                       {static_cast<R*>(call.tile), static_cast<R*>(call.scratch)});
  switch (call.work) {
    case TileCall::kBegin:
      return run.begin();
    case TileCall::kStoreStart:
      return run.store_start();
    case TileCall::kRun:
      return run.run(call.frames);
  }
}

}  // namespace tumble::kernel::cpu
