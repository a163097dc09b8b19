// All that differs between a GPU and Thrust's CPP system, on which the tests run the launcher.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <stdexcept>
#include <string>

#include "kernels/cuda/launcher.h"

#ifdef __CUDACC__
#include <cuda_runtime.h>
#endif

namespace tumble::kernel::cuda {

#ifdef __CUDACC__

inline void check(cudaError_t error, const char* doing) {
  if (error != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA failed while ") + doing + ": " +
                             cudaGetErrorString(error));
  }
}

/// The GPU that this process uses. CUDA's own choice is each thread's, so every entry renews it.
inline std::atomic<int> chosen_device = 0;

inline void use_device() { check(cudaSetDevice(chosen_device), "choosing the GPU"); }
inline int device_number() { return chosen_device; }

inline float* allocate_pinned(std::size_t floats) {
  void* block = nullptr;
  check(cudaMallocHost(&block, floats * sizeof(float)), "locking host memory");
  return static_cast<float*>(block);
}

inline void free_pinned(float* block) { cudaFreeHost(block); }

/// On the calling thread's own stream, so that it overlaps stepping and other threads' copies.
inline void copy_to_host(const float* from, std::size_t floats, float* to) {
  check(cudaMemcpyAsync(to, from, floats * sizeof(float), cudaMemcpyDeviceToHost,
                        cudaStreamPerThread),
        "copying frames");
  check(cudaStreamSynchronize(cudaStreamPerThread), "copying frames");
}

/// A block is one warp, so that a small batch still spreads over all the multiprocessors.
template <class Work>
__global__ void __launch_bounds__(kWarpSize, 1)
    each_thread(const __grid_constant__ Work work, int threads) {
  const int thread = static_cast<int>(blockIdx.x * kWarpSize + threadIdx.x);
  if (thread < threads) {
    work(thread);
  }
}

/// Work in order. It does not wait for the default stream, on which Thrust copies, so one batch
/// can be read while the next is stepped.
class Stream {
 public:
  Stream() {
    use_device();
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "making a stream");
  }
  ~Stream() {
    cudaStreamSynchronize(stream_);
    cudaStreamDestroy(stream_);
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  template <class Work>
  void launch(const Work& work, int threads) const {
    each_thread<<<(threads + kWarpSize - 1) / kWarpSize, kWarpSize, 0, stream_>>>(work, threads);
    check(cudaGetLastError(), "launching the step");
  }

  /// The milliseconds that the work queued by `launch` takes on the card. It waits for them.
  template <class Launch>
  float time(const Launch& launch) const {
    const auto record = [&] {
      cudaEvent_t event = nullptr;
      check(cudaEventCreate(&event), "timing the step");
      const std::shared_ptr<CUevent_st> owned(event, cudaEventDestroy);
      check(cudaEventRecord(event, stream_), "timing the step");
      return owned;
    };
    const auto start = record();
    launch();
    const auto end = record();
    wait();
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "timing the step");
    return milliseconds;
  }

  cudaStream_t handle() const { return stream_; }
  void wait() const { check(cudaStreamSynchronize(stream_), "stepping"); }
  static void wait_for_copies() { check(cudaStreamSynchronize(nullptr), "copying a batch"); }

 private:
  cudaStream_t stream_ = nullptr;
};

/// `Work` must have machine code or PTX that the device can run.
template <class Work>
Device probe_device(int index) {
  int count = 0;
  cudaDeviceProp properties{};
  cudaFuncAttributes attributes{};
  std::size_t free = 0;
  std::size_t total = 0;
  try {
    check(cudaGetDeviceCount(&count), "looking for a GPU");
    chosen_device = index % std::max(count, 1);
    use_device();
    check(cudaGetDeviceProperties(&properties, chosen_device), "looking for a GPU");
    check(cudaFuncGetAttributes(&attributes, each_thread<Work>), "loading the step for this GPU");
    check(cudaMemGetInfo(&free, &total), "asking for the free memory");
  } catch (const std::runtime_error& error) {
    return {false, error.what(), 0};
  }
  return {true, properties.name, free};
}

#else

inline void use_device() {}
inline int device_number() { return -1; }
inline float* allocate_pinned(std::size_t floats) { return new float[floats]; }
inline void free_pinned(const float* block) { delete[] block; }
inline void copy_to_host(const float* from, std::size_t floats, float* to) {
  std::copy_n(from, floats, to);
}

class Stream {
 public:
  template <class Work>
  void launch(const Work& work, int threads) const {
    // Backwards, so that a thread that spills into its neighbour's lane spoils a finished result.
    for (int thread = threads - 1; thread >= 0; --thread) {
      work(thread);
    }
  }

  template <class Launch>
  float time(const Launch& launch) const {
    launch();
    return 0;
  }

  void wait() const {}
  static void wait_for_copies() {}
};

template <class Work>
Device probe_device(int /*index*/) {
  return {true, "Thrust's CPP system", std::size_t{64} << 20};
}

#endif

}  // namespace tumble::kernel::cuda
