// Which GPU a process takes, and how much of its memory.
#pragma once

#include <optional>
#include <string>

namespace tumble {

struct GpuOptions {
  /// An index among the visible GPUs. Without one, a machine's ranks take the GPUs in turn.
  std::optional<int> index = std::nullopt;
  int local_rank = 0, local_ranks = 1;  // this process's place among those that share the GPUs
  int team = 0;                         // threads for each character; 0 for the fastest
  bool checks = true;  // whether to compare a few episodes with the CPU before a long run
};

struct Gpu {
  int index = 0;
  std::string name;
  std::size_t bytes = 0;    // this process's share of the free memory
  std::string problem;      // why the GPU cannot be used; empty if it can
  bool is_present = false;  // whether there is a card, usable or not

  bool is_usable() const { return problem.empty(); }
};

/// Throws InputError if there are GPUs, but none with the index that was asked for.
Gpu find_gpu(const GpuOptions& options = {});

/// As `find_gpu`, but it throws std::runtime_error, with the reason, unless the GPU is usable.
Gpu require_gpu(const GpuOptions& options);

}  // namespace tumble
