// A batch's inputs and tiles, on the device.
#pragma once

#include <thrust/device_vector.h>

#include "kernels/cuda/launcher.h"
#include "kernels/cuda/mapping.h"

namespace tumble::kernel::cuda {

template <class T>
T* pointer(thrust::device_vector<T>& buffer) {
  return buffer.empty() ? nullptr : thrust::raw_pointer_cast(buffer.data());
}

template <class T>
T* upload(thrust::device_vector<T>& buffer, const T* from, std::size_t count) {
  buffer.assign(from, from + count);
  return pointer(buffer);
}

class DeviceInputs {
 public:
  /// Returns the batch as the device sees it, with no outputs or results.
  Batch copy(const Batch& batch, const Extent& extent) {
    const auto episodes = static_cast<std::size_t>(batch.episodes);
    return {.rig = upload(rig_, batch.rig, 1),
            .settings = batch.settings,
            .episodes = batch.episodes,
            .records = upload(records_, batch.records, episodes * tile_size(*batch.rig).record),
            .plans = upload(plans_, batch.plans, episodes),
            .references = upload(references_, batch.references, extent.reference_floats),
            .stretches = upload(stretches_, batch.stretches, extent.stretches),
            .changes = upload(changes_, batch.changes, extent.changes),
            .actions = upload(actions_, batch.actions, extent.action_floats)};
  }

 private:
  thrust::device_vector<Topology> rig_;
  thrust::device_vector<float> records_, references_, actions_;
  thrust::device_vector<EpisodePlan> plans_;
  thrust::device_vector<Stretch> stretches_;
  thrust::device_vector<Change> changes_;
};

/// Enough for either mapping: whole warps of threads, and the padding of the last Real.
inline Tiles make_tiles(thrust::device_vector<float>& buffer, std::size_t characters, int reals) {
  buffer.resize(((characters + kWarpSize - 1) / kWarpSize * reals + 1) * kWarpSize);
  return {pointer(buffer), reals};
}

/// Runs work that takes device memory, and says in plain words if there is too little.
template <class Work>
void allocating(int episodes, const Work& work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    throw std::runtime_error("the GPU has too little free memory for a batch of " +
                             std::to_string(episodes) + " episodes; set a smaller --batch");
  }
}

}  // namespace tumble::kernel::cuda
