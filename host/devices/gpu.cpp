#include "host/devices/gpu.h"

#include <algorithm>
#include <fstream>

#include "host/core/error.h"
#include "host/core/files.h"
#include "host/core/text.h"
#include "kernels/cuda/launcher.h"

namespace tumble {
namespace {

/// Looks at the PCI bus, so it works without a driver.
bool has_nvidia_card() {
  const std::filesystem::path bus = "/sys/bus/pci/devices";
  const auto is_card = [&](const std::string& slot) {
    constexpr const char* kNvidia = "0x10de";
    constexpr const char* kDisplayController = "0x03";
    std::string vendor;
    std::string kind;
    std::ifstream(bus / slot / "vendor") >> vendor;
    std::ifstream(bus / slot / "class") >> kind;
    return vendor == kNvidia && kind.starts_with(kDisplayController);
  };
  return std::ranges::any_of(list_folder(bus), is_card);
}

}  // namespace

Gpu find_gpu(const GpuOptions& options) {
  const int count = kernel::cuda::count_devices();
  if (count > 0 && options.index >= count) {
    throw InputError("--gpu {}: this process sees {}, numbered from 0; choose one of those",
                     *options.index, counted(count, "GPU"));
  }
  const int index = options.index.value_or(options.local_rank % std::max(count, 1));
  const kernel::cuda::Device device = kernel::cuda::find_device(index);
  // Ranks have the same flags, so with --gpu they are all on one card.
  const int sharers = options.index || count == 0
                          ? options.local_ranks
                          : (options.local_ranks - index + count - 1) / count;
  return {index, device.name, device.free_bytes / std::max(sharers, 1), device.problem,
          device.lacks_software ? has_nvidia_card() : !device.is_absent};
}

Gpu require_gpu(const GpuOptions& options) {
  Gpu gpu = find_gpu(options);
  if (!gpu.is_usable()) {
    throw std::runtime_error(
        fmt::format("there is no GPU to use: {}; or run with --device cpu", gpu.problem));
  }
  return gpu;
}

}  // namespace tumble
