// Steps a batch on a GPU, with a character in each thread or team of threads. Failures are
// std::runtime_error. Each object keeps to its own GPU, and leaves the caller's current one alone.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "kernels/cuda/warp_lane.h"
#include "kernels/data/stepper.h"
#include "kernels/search/searcher.h"

namespace tumble::kernel::cuda {

struct Device {
  int index = 0;  // among those that are visible
  std::string name = "";
  std::size_t free_bytes = 0;

  std::string problem = "";     // why it cannot be used; empty if it can
  bool is_absent = false;       // the driver shows no card
  bool lacks_software = false;  // there is no driver, or no CUDA in this build, to look with

  bool is_usable() const { return problem.empty(); }
};

// Neither of these throws, with or without a driver.
int count_devices();
Device find_device(int index);

/// The device memory that an episode takes, without its frames and reference.
std::size_t bytes_per_episode(const Topology& rig);

/// The sizes of a batch's arrays, and which outputs it stores.
struct Extent {
  std::size_t reference_floats = 0, intervals = 0, ramps = 0, action_floats = 0;
  std::size_t guide_entries = 0, policies = 0;
  std::int64_t rows = 0;
  bool wanted[kOutputCount] = {};
};

/// The device memory that an episode takes while it is planned.
std::size_t bytes_per_search(const Topology& rig, const SearchSettings& settings);

// `team` is 1, `kTeam` or `kAutoTeam`. A rig too large for a team's shared memory gets 1.

std::unique_ptr<Searcher> make_searcher(int device, const Batch& batch, const Extent& extent,
                                        const SearchSettings& settings, int team);

/// `team` is one that a DeviceBatch has used for the rig.
std::unique_ptr<Stepper> make_stepper(int device, const RigSize& rig, int team);

/// A batch on its way through the GPU. Its frames stay there until they are asked for, so the host
/// needs room only for the piece that it is writing.
class DeviceBatch {
 public:
  /// Copies the batch's inputs from the host, and starts it. The batch's outputs and results are
  /// not used.
  DeviceBatch(int device, const Batch& batch, const Extent& extent, int team);
  ~DeviceBatch();
  DeviceBatch(const DeviceBatch&) = delete;
  DeviceBatch& operator=(const DeviceBatch&) = delete;

  /// The threads that each character has.
  int team() const;

  // These wait for the batch to finish. Any thread may call them.
  void read_results(int first, int count, EpisodeResult* to) const;
  /// In pinned memory.
  std::shared_ptr<float[]> read_rows(Output output, std::int64_t first, std::int64_t count) const;

 private:
  struct Buffers;
  std::unique_ptr<Buffers> buffers_;
};

}  // namespace tumble::kernel::cuda
