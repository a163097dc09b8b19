#pragma once

#include "kernels/cpu/tiles.h"
#include "kernels/episode/imitation.h"
#include "kernels/episode/tile_run.h"
#include "kernels/search/crowd.h"
#include "kernels/search/multiply.h"
#include "kernels/search/stages.h"

namespace tumble::kernel::cpu {

template <class R>
void enter_tile(const Batch& batch, const TileCall& call) {
  const TileMemory<R> memory{static_cast<R*>(call.tile), static_cast<R*>(call.scratch)};
  if (call.task != nullptr) {
    const ImitationTile<R> tile(batch, *call.task, *batch.rig, call.episodes, memory);
    return call.work == TileCall::kAct ? tile.act() : tile.observe();
  }
  const TileRun<R> run(batch, *batch.rig, call.episodes, memory);
  if (call.work == TileCall::kRun) {
    return run.run(call.frames);
  }
  return call.work == TileCall::kBegin ? run.begin() : run.store_start();
}

template <class R>
constexpr Kernels kernels_for() {
  return {enter_tile<R>,
          [](SearchStage stage, const Search& search, int task, int first, void* tile) {
            run_stage(stage, search, task, first, static_cast<R*>(tile));
          },
          [](const CrowdRun& run, int first, void* tile, void* line) {
            CrowdTile<R>(run, first, static_cast<R*>(tile), static_cast<R*>(line)).run();
          },
          [](const MatrixProduct& product) { multiply<R>(product); }};
}

}  // namespace tumble::kernel::cpu
