#include "kernels/cpu/tile_entry.h"
#include "kernels/search/stages.h"

namespace tumble::kernel::cpu {

void run_tile_portable(const Batch& batch, const TileCall& call) { enter_tile<float>(batch, call); }

void run_search_portable(SearchStage stage, const Search& search, int task, int first, void* tile) {
  run_stage(stage, search, task, first, static_cast<float*>(tile));
}

}  // namespace tumble::kernel::cpu
