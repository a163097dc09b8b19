// Compiled once for each vector instruction set, with TUMBLE_TILE_FUNCTION naming the result.
#include "kernels/cpu/pack.h"
#include "kernels/cpu/tiles.h"
#include "kernels/physics/episode.h"

namespace tumble::kernel::cpu {

void TUMBLE_TILE_FUNCTION(const Batch& batch, int first, void* tile) {
  using Pack = HWY_NAMESPACE::Pack;
  static_assert(kLanes<Pack> == TUMBLE_TILE_LANES, "the flags chose another instruction set");
  with_drive(batch.settings.drive, [&](auto drive) {
    run_tile<decltype(drive)::kValue>(batch, first, static_cast<Pack*>(tile), 0, INT32_MAX);
  });
}

}  // namespace tumble::kernel::cpu
