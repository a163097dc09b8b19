#include "host/feedback/crowd.h"

#include <algorithm>

#include "host/core/threads.h"
#include "kernels/cpu/float_mode.h"

namespace tumble {

Crowd::Crowd(const Job& job, const kernel::cpu::InstructionSet& set, std::span<Episode> episodes,
             const float* first_row)
    : set_(set),
      batch_(make_batch(job, episodes)),
      tile_floats_(std::int64_t{kernel::tile_size(rig()).kept} * set.lanes),
      start_(size() / set.lanes * tile_floats_) {
  const kernel::PolicyRows policy{first_row, 1};
  std::vector<kernel::EpisodeResult> results(size());
  kernel::Batch batch = batch_.view();
  batch.policies = &policy;
  batch.results = results.data();
  const kernel::cpu::DefaultFloatMode mode;
  kernel::cpu::AlignedFloats tile(std::int64_t{kernel::tile_size(rig()).whole} * set.lanes);
  for (int first = 0; first < size(); first += set.lanes) {
    set.run_tile(batch, {kernel::cpu::TileCall::kBegin, kernel::cpu::episodes_from(first).data(),
                         tile.data()});
    std::copy_n(tile.data(), tile_floats_, &start_[first / set.lanes * tile_floats_]);
  }
}

void Crowd::run(kernel::CrowdRun run, const float* rows) {
  const int period = batch_.settings.frames_per_period;
  const kernel::PolicyRows policy{rows, run.periods * period};
  run.batch = batch_.view();
  run.batch.policies = &policy;
  const kernel::SampleLayout sample(rig(), kernel::PolicyLayout(rig(), period));
  const std::int64_t whole = std::int64_t{kernel::tile_size(rig()).whole} * set_.lanes;
  parallel_for(size() / set_.lanes, [&](std::size_t index) {
    const kernel::cpu::DefaultFloatMode mode;
    kernel::cpu::AlignedFloats room(whole + std::int64_t{sample.width} * set_.lanes);
    std::copy_n(&now_[index * tile_floats_], tile_floats_, room.data());
    set_.run_crowd(run, static_cast<int>(index) * set_.lanes, room.data(), room.data() + whole);
    std::copy_n(room.data(), tile_floats_, &now_[index * tile_floats_]);
  });
}

}  // namespace tumble
