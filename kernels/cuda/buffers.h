// A batch's inputs and tiles, on the device.
#pragma once

#include <thrust/device_malloc_allocator.h>
#include <thrust/device_vector.h>

#include <deque>
#include <vector>

#include "kernels/cuda/launcher.h"
#include "kernels/cuda/mapping.h"

namespace tumble::kernel::cuda {

/// An allocator for the device that is current when it is made. Thrust's own throws if it cannot
/// free, which in a destructor ends the process.
template <class T>
struct DeviceAllocator : thrust::device_malloc_allocator<T> {
  int device = current_device();

  thrust::device_ptr<T> allocate(std::size_t count) {
    return thrust::device_ptr<T>(static_cast<T*>(allocate_on_device(count * sizeof(T))));
  }
  void deallocate(thrust::device_ptr<T> block, std::size_t /*count*/) noexcept {
    free_on_device(device, block.get());
  }
};

/// Make it, and use it, within a DeviceScope. It may be destroyed anywhere.
template <class T>
using DeviceVector = thrust::device_vector<T, DeviceAllocator<T>>;

template <class T>
T* pointer(DeviceVector<T>& buffer) {
  return buffer.empty() ? nullptr : thrust::raw_pointer_cast(buffer.data());
}

template <class T>
T* upload(DeviceVector<T>& buffer, const T* from, std::size_t count) {
  buffer.assign(from, from + count);
  return pointer(buffer);
}

class DeviceInputs {
 public:
  /// Returns the batch as the device sees it, with no outputs or results.
  Batch copy(const Batch& batch, const Extent& extent) {
    const auto episodes = static_cast<std::size_t>(batch.episodes);
    Batch on_device{
        .rig = upload(rig_, batch.rig, 1),
        .settings = batch.settings,
        .episodes = batch.episodes,
        .records = upload(records_, batch.records, episodes * tile_size(*batch.rig).record),
        .specs = upload(specs_, batch.specs, episodes),
        .references = upload(references_, batch.references, extent.reference_floats),
        .intervals = upload(intervals_, batch.intervals, extent.intervals),
        .ramps = upload(ramps_, batch.ramps, extent.ramps),
        .actions = nullptr,
        .policies = copy_policies(batch, extent.policies)};
    if (extent.guide_entries > 0) {
      on_device.guide = upload(guide_, batch.guide, extent.guide_entries);
    } else {
      on_device.actions = upload(actions_, batch.actions, extent.action_floats);
    }
    return on_device;
  }

  /// Copies parts of that batch's arrays again.
  void reload(const Batch& batch, std::span<const float> references,
              std::span<const GuideEntry> guide) {
    thrust::copy_n(references.data(), references.size(),
                   references_.begin() + (references.data() - batch.references));
    thrust::copy_n(guide.data(), guide.size(), guide_.begin() + (guide.data() - batch.guide));
  }

 private:
  const PolicyRows* copy_policies(const Batch& batch, std::size_t count) {
    std::vector<PolicyRows> policies(batch.policies, batch.policies + count);
    const int period = batch.settings.frames_per_period;
    const std::size_t row = PolicyLayout(*batch.rig, period).row;
    for (PolicyRows& policy : policies) {
      policy.rows =
          upload(policy_floats_.emplace_back(), policy.rows, (policy.frames / period + 1) * row);
    }
    return upload(policies_, policies.data(), count);
  }

  DeviceVector<PolicyRows> policies_;
  std::deque<DeviceVector<float>> policy_floats_;
  DeviceVector<Topology> rig_;
  DeviceVector<float> records_, references_, actions_;
  DeviceVector<GuideEntry> guide_;
  DeviceVector<EpisodeSpec> specs_;
  DeviceVector<RampInterval> intervals_;
  DeviceVector<ParameterRamp> ramps_;
};

/// Enough for either mapping: whole warps of threads, and the padding of the last Real.
inline Tiles make_tiles(DeviceVector<float>& buffer, std::size_t characters, int reals) {
  buffer.resize(((characters + kWarpSize - 1) / kWarpSize * reals + 1) * kWarpSize);
  return {pointer(buffer), reals};
}

}  // namespace tumble::kernel::cuda
