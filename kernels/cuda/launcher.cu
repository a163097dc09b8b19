#include <thrust/copy.h>

#include <algorithm>

#include "kernels/cuda/buffers.h"
#include "kernels/cuda/frames.h"
#include "kernels/cuda/pinned.h"
#include "kernels/cuda/probe.h"
#include "kernels/episode/tile_run.h"

namespace tumble::kernel::cuda {
namespace {

/// Bounds a launch of even a few characters: one character's steps run in sequence, and each takes
/// up to a millisecond.
constexpr std::int64_t kMaxStepsPerLaunch = 128;
/// The steps that are timed in each mapping, to find the faster.
constexpr int kStepsTimed = 32;

struct RunFrames {
  Batch batch;
  RigSize count;
  bool begins;
  int frames;

  TUMBLE_INLINE const Topology& rig() const { return *batch.rig; }

  static constexpr bool compiles(Variant /*variant*/) { return true; }
  Variant variant() const { return variant_for(batch.settings, count); }

  template <Variant V, class R>
  TUMBLE_INLINE void run(int episode, const TileMemory<R>& memory) const {
    const TileRun<R, V> tile(batch, count, &episode, memory);
    if (begins) {
      tile.begin();
    }
    tile.run(frames);
  }
};

/// Queues the work's frames, in launches of a bounded length.
void launch_frames(const Stream& stream, RunFrames work, Tiles tiles, int team) {
  const int per_frame = work.batch.settings.steps_per_frame;
  const std::int64_t steps =
      std::min(kMaxStepsPerLaunch, launch_budget(work.count) / work.batch.episodes);
  const int each = std::max(1, static_cast<int>(steps) / per_frame);
  for (int left = work.frames; left > 0 || work.begins; left -= each, work.begins = false) {
    work.frames = std::min(each, left);
    launch_characters(stream, work, work.batch.episodes, work.frames * per_frame, tiles, team);
  }
}

}  // namespace

struct DeviceBatch::Buffers {
  FrameDims row;
  int team;
  std::shared_ptr<PinnedPool> pinned = PinnedPool::shared(current_device());
  DeviceInputs inputs;
  DeviceVector<float> tiles;
  DeviceVector<EpisodeResult> results;
  DeviceVector<float> outputs[kOutputCount];
  Stream stream;  // last, so that it has finished before the buffers go
};

int count_devices() { return visible_devices(); }

Device find_device(int index) { return probe_device<ByThread<RunFrames>>(index); }

void queue_frames(const Stream& stream, const Batch& batch, const RigSize& count, Tiles tiles,
                  int team, int frames) {
  launch_frames(stream, {batch, count, false, frames}, tiles, team);
}

bool prepare_frame_teams(const RigSize& count) { return prepare_teams<RunFrames>(count); }

std::size_t bytes_per_episode(const Topology& rig) {
  const TileSize size = tile_size(rig);
  return sizeof(float) * (size.whole + size.record) + sizeof(EpisodeSpec) + sizeof(EpisodeResult);
}

DeviceBatch::DeviceBatch(int device, const Batch& batch, const Extent& extent, int team) {
  const DeviceScope scope(device);
  buffers_ = std::make_unique<Buffers>();
  Buffers& buffers = *buffers_;

  const auto episodes = static_cast<std::size_t>(batch.episodes);
  buffers.row = frame_dims(*batch.rig);
  Batch copy = buffers.inputs.copy(batch, extent);
  buffers.results.resize(episodes);
  copy.results = pointer(buffers.results);
  for (int output = 0; output < kOutputCount; ++output) {
    if (extent.wanted[output]) {
      buffers.outputs[output].resize(extent.rows * buffers.row.floats(output));
    }
    copy.outputs[output] = pointer(buffers.outputs[output]);
  }
  const Tiles tiles = make_tiles(buffers.tiles, episodes, tile_size(*batch.rig).whole);
  Stream::wait_for_copies();

  int longest = 0;
  for (int e = 0; e < batch.episodes; ++e) {
    longest = std::max(longest, batch.specs[e].frames);
  }
  const RigSize count = *batch.rig;
  buffers.team = choose_team<RunFrames>(
      team, count, batch.episodes, int(batch.settings.drive), [&](int tried) {
        launch_frames(buffers.stream, {copy, count, true, 0}, tiles, tried);
        const int frames = std::max(1, kStepsTimed / batch.settings.steps_per_frame);
        return buffers.stream.time([&] {
          launch_frames(buffers.stream, {copy, count, false, frames}, tiles, tried);
        });
      });
  launch_frames(buffers.stream, {copy, count, true, longest}, tiles, buffers.team);
}

DeviceBatch::~DeviceBatch() = default;

int DeviceBatch::team() const { return buffers_->team; }

void DeviceBatch::read_results(int first, int count, EpisodeResult* to) const {
  const DeviceScope scope(buffers_->stream.device());
  buffers_->stream.wait();
  thrust::copy_n(buffers_->results.cbegin() + first, count, to);
}

std::shared_ptr<float[]> DeviceBatch::read_rows(Output output, std::int64_t first,
                                                std::int64_t count) const {
  const DeviceScope scope(buffers_->stream.device());
  buffers_->stream.wait();
  const std::int64_t width = buffers_->row.floats(output);
  std::shared_ptr<float[]> rows = buffers_->pinned->take(count * width);
  if (count > 0) {
    copy_to_host(pointer(buffers_->outputs[output]) + first * width, count * width, rows.get());
  }
  return rows;
}

}  // namespace tumble::kernel::cuda
