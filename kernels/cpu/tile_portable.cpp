#include "kernels/cpu/tiles.h"
#include "kernels/physics/episode.h"
#include "kernels/search/stages.h"

namespace tumble::kernel::cpu {

void run_tile_portable(const Batch& batch, int first, void* tile) {
  with_drive(batch.settings.drive, [&](auto drive) {
    run_tile<decltype(drive)::kValue>(batch, first, static_cast<float*>(tile), 0, INT32_MAX);
  });
}

void run_search_portable(SearchStage stage, const Search& search, int task, int first, void* tile) {
  run_stage(stage, search, task, first, static_cast<float*>(tile));
}

}  // namespace tumble::kernel::cpu
