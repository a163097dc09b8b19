// The back ends for the CPU and the GPU.
#pragma once

#include "host/devices/gpu.h"
#include "host/sim/backend.h"

namespace tumble {

// The job must outlive a back end.

/// An empty `instruction_set` picks the fastest. Throws InputError if the processor lacks it.
std::unique_ptr<Backend> make_cpu_backend(const Job& job, const std::string& instruction_set = "");

/// Throws as `require_gpu` does.
std::unique_ptr<Backend> make_cuda_backend(const Job& job, const GpuOptions& options = {});

/// Initializes a batch's episodes, and writes their states to `kept` in a form any Stepper takes.
void begin_on_cpu(const kernel::Batch& batch, float* kept);

}  // namespace tumble
