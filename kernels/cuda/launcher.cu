#include <thrust/copy.h>

#include <algorithm>

#include "kernels/cuda/buffers.h"
#include "kernels/cuda/pinned.h"
#include "kernels/physics/episode.h"

namespace tumble::kernel::cuda {
namespace {

/// Enough to hide the cost of a launch, and short enough for a display driver's watchdog.
constexpr int kStepsPerLaunch = 128;

template <Drive Mode>
struct RunFrames {
  Batch batch;
  Tiles tiles;
  int from, to;

  TUMBLE_INLINE void operator()(int episode) const {
    run_tile<Mode>(batch, episode, tiles.of(episode), from, to);
  }
};

}  // namespace

struct Flight::Buffers {
  RowShape row;
  std::shared_ptr<PinnedPool> pinned = PinnedPool::shared();
  DeviceInputs inputs;
  thrust::device_vector<float> tiles;
  thrust::device_vector<EpisodeResult> results;
  thrust::device_vector<float> outputs[kOutputCount];
  Stream stream;  // last, so that it has finished before the buffers go
};

Device find_device(int index) { return probe_device<RunFrames<Drive::kUnpowered>>(index); }

std::size_t bytes_per_episode(const Topology& rig) {
  const TileSize size = tile_size(rig);
  return sizeof(float) * (size.whole + size.record) + sizeof(EpisodePlan) + sizeof(EpisodeResult);
}

Flight::Flight(const Batch& batch, const Extent& extent) : buffers_(std::make_unique<Buffers>()) {
  Buffers& own = *buffers_;

  const auto episodes = static_cast<std::size_t>(batch.episodes);
  own.row = row_shape(*batch.rig);

  Batch device;
  Tiles tiles{};
  allocating(batch.episodes, [&] {
    device = own.inputs.copy(batch, extent);
    own.results.resize(episodes);
    device.results = pointer(own.results);
    for (int output = 0; output < kOutputCount; ++output) {
      if (extent.wanted[output]) {
        own.outputs[output].resize(extent.rows * own.row.floats(output));
      }
      device.outputs[output] = pointer(own.outputs[output]);
    }
    tiles = Tiles::make(own.tiles, episodes, tile_size(*batch.rig).whole);
  });
  Stream::wait_for_copies();

  int longest = 0;
  for (int e = 0; e < batch.episodes; ++e) {
    longest = std::max(longest, batch.plans[e].frames);
  }
  const int frames = std::max(1, kStepsPerLaunch / batch.settings.steps_per_frame);
  with_drive(batch.settings.drive, [&](auto drive) {
    using Work = RunFrames<decltype(drive)::kValue>;
    for (int from = 0; from < longest; from += frames) {
      own.stream.launch(Work{device, tiles, from, from + frames}, batch.episodes);
    }
  });
}

Flight::~Flight() = default;

void Flight::wait() const {
  use_device();
  buffers_->stream.wait();
}

void Flight::read_results(int first, int count, EpisodeResult* to) const {
  wait();
  thrust::copy_n(buffers_->results.cbegin() + first, count, to);
}

std::shared_ptr<float[]> Flight::read_rows(Output output, std::int64_t first,
                                           std::int64_t count) const {
  wait();
  const std::int64_t width = buffers_->row.floats(output);
  std::shared_ptr<float[]> rows = buffers_->pinned->take(count * width);
  if (count > 0) {
    copy_to_host(pointer(buffers_->outputs[output]) + first * width, count * width, rows.get());
  }
  return rows;
}

}  // namespace tumble::kernel::cuda
