#include <thrust/copy.h>
#include <thrust/device_vector.h>

#include <algorithm>

#include "kernels/cuda/launcher.h"
#include "kernels/cuda/runtime.h"
#include "kernels/physics/episode.h"

namespace tumble::kernel::cuda {
namespace {

/// Enough to hide the cost of a launch, and short enough for a display driver's watchdog.
constexpr int kStepsPerLaunch = 128;

template <Drive Mode>
struct RunFrames {
  Batch batch;
  float* tiles;
  int tile_reals;
  int from, to;

  TUMBLE_INLINE void operator()(int episode) const {
    const int lane = episode % kWarpSize;
    float* tile = tiles + std::int64_t{episode - lane} * tile_reals;
    run_tile<Mode>(batch, episode, reinterpret_cast<WarpLane*>(tile + lane), from, to);
  }
};

template <class T>
T* pointer(thrust::device_vector<T>& buffer) {
  return buffer.empty() ? nullptr : thrust::raw_pointer_cast(buffer.data());
}

template <class T>
T* upload(thrust::device_vector<T>& buffer, const T* from, std::size_t count) {
  buffer.assign(from, from + count);
  return pointer(buffer);
}

}  // namespace

struct Flight::Buffers {
  RowShape row;
  thrust::device_vector<Topology> rig;
  thrust::device_vector<float> records, references, tiles;
  thrust::device_vector<EpisodePlan> plans;
  thrust::device_vector<Stretch> stretches;
  thrust::device_vector<Change> changes;
  thrust::device_vector<EpisodeResult> results;
  thrust::device_vector<float> outputs[kOutputCount];
  Stream stream;  // last, so that it has finished before the buffers go
};

Device find_device() { return probe_device<RunFrames<Drive::kUnpowered>>(); }

std::size_t bytes_per_episode(const Topology& rig) {
  const TileSize size = tile_size(rig);
  return sizeof(float) * (size.whole + size.record) + sizeof(EpisodePlan) + sizeof(EpisodeResult);
}

Flight::Flight(const Batch& batch, const Extent& extent) : buffers_(std::make_unique<Buffers>()) {
  Buffers& own = *buffers_;
  const TileSize size = tile_size(*batch.rig);
  const auto episodes = static_cast<std::size_t>(batch.episodes);
  own.row = row_shape(*batch.rig);

  Batch device = batch;
  try {
    device.rig = upload(own.rig, batch.rig, 1);
    device.records = upload(own.records, batch.records, episodes * size.record);
    device.plans = upload(own.plans, batch.plans, episodes);
    device.references = upload(own.references, batch.references, extent.reference_floats);
    device.stretches = upload(own.stretches, batch.stretches, extent.stretches);
    device.changes = upload(own.changes, batch.changes, extent.changes);
    own.results.resize(episodes);
    device.results = pointer(own.results);
    for (int output = 0; output < kOutputCount; ++output) {
      if (extent.wanted[output]) {
        own.outputs[output].resize(extent.rows * own.row.floats(output));
      }
      device.outputs[output] = pointer(own.outputs[output]);
    }
    // Whole warps, and the padding of the last lane's last Real.
    const std::size_t warps = (episodes + kWarpSize - 1) / kWarpSize;
    own.tiles.resize((warps * size.whole + 1) * kWarpSize);
  } catch (const std::bad_alloc&) {
    throw std::runtime_error("the GPU has too little free memory for a batch of " +
                             std::to_string(episodes) + " episodes");
  }
  Stream::wait_for_copies();

  int longest = 0;
  for (int e = 0; e < batch.episodes; ++e) {
    longest = std::max(longest, batch.plans[e].frames);
  }
  const int frames = std::max(1, kStepsPerLaunch / batch.settings.steps_per_frame);
  with_drive(batch.settings.drive, [&](auto drive) {
    using Work = RunFrames<decltype(drive)::kValue>;
    for (int from = 0; from < longest; from += frames) {
      own.stream.launch(Work{device, pointer(own.tiles), size.whole, from, from + frames},
                        batch.episodes);
    }
  });
}

Flight::~Flight() = default;

void Flight::wait() const { buffers_->stream.wait(); }

void Flight::read_results(int first, int count, EpisodeResult* to) const {
  wait();
  thrust::copy_n(buffers_->results.cbegin() + first, count, to);
}

void Flight::read_rows(Output output, std::int64_t first, std::int64_t count, float* to) const {
  wait();
  const std::int64_t width = buffers_->row.floats(output);
  thrust::copy_n(buffers_->outputs[output].cbegin() + first * width, count * width, to);
}

}  // namespace tumble::kernel::cuda
