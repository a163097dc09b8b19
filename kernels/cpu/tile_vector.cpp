// Compiled once for each vector instruction set, with macros that name the results.
#include "kernels/cpu/pack.h"
#include "kernels/cpu/tile_entry.h"
#include "kernels/search/stages.h"

namespace tumble::kernel::cpu {

void TUMBLE_TILE_FUNCTION(const Batch& batch, const TileCall& call) {
  using Pack = HWY_NAMESPACE::Pack;
  static_assert(kLanes<Pack> == TUMBLE_TILE_LANES, "the flags chose another instruction set");
  enter_tile<Pack>(batch, call);
}

void TUMBLE_SEARCH_FUNCTION(SearchStage stage, const Search& search, int task, int first,
                            void* tile) {
  run_stage(stage, search, task, first, static_cast<HWY_NAMESPACE::Pack*>(tile));
}

}  // namespace tumble::kernel::cpu
