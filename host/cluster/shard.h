// A process's share of a run.
#pragma once

#include <string>

namespace tumble {

struct Shard {
  int index = 0, count = 1;
  /// Whether mpirun or srun started this process with others, which they stop if it exits non-zero.
  bool is_rank = false;
  // Set by "auto": the process's index among those that share this machine's GPUs, their number,
  // and the threads that its launcher allots it (0 if unknown).
  int local_rank = 0, local_ranks = 1;
  int threads = 0;

  bool owns(std::size_t part) const { return static_cast<int>(part % count) == index; }
};

/// Parses "I/N", or "auto" to read Slurm's and MPI's variables. "auto" also lifts Open MPI's
/// default binding to one core, unless `wanted_threads` is 1. Throws InputError.
Shard parse_shard(const std::string& text, int wanted_threads = 0);

}  // namespace tumble
