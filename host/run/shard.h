// A process's share of a run.
#pragma once

#include <string>

namespace tumble {

struct Shard {
  int index = 0, count = 1;
  int local_rank = 0;  // among the run's processes on this machine
  int threads = 0;     // that the launcher allots it; 0 if it does not say

  bool owns(std::size_t part) const { return static_cast<int>(part % count) == index; }
};

/// "I/N", or "auto" for what Slurm and MPI put in the environment. Throws InputError.
Shard parse_shard(const std::string& text);

}  // namespace tumble
