#include "host/cluster/affinity.h"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace tumble {
namespace {

constexpr int kMaxProcessorsInACore = 2;

bool has_variable(int process, const std::string& name) {
  std::ifstream variables(fmt::format("/proc/{}/environ", process));
  for (std::string entry; std::getline(variables, entry, '\0');) {
    if (entry.starts_with(name + "=")) {
      return true;
    }
  }
  return false;
}

}  // namespace

int parent_process(int process) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("PPid:")) {
      return std::stoi(line.substr(line.find(':') + 1));
    }
  }
  return 0;
}

int threads_for_rank(int bound, int pool, int rank, int ranks) {
  const int groups = std::max(pool / bound, 1);
  const int ranks_in_group = (ranks - rank % groups + groups - 1) / groups;
  return std::max(bound / std::max(ranks_in_group, 1), 1);
}

int claim_processors(const char* rank_variable, int rank, int ranks, bool unbinds) {
  int launcher = ::getppid();
  while (has_variable(launcher, rank_variable)) {
    launcher = parent_process(launcher);
  }
  cpu_set_t bound;
  cpu_set_t pool;
  if (::sched_getaffinity(0, sizeof bound, &bound) != 0) {
    return 0;
  }
  if (::sched_getaffinity(launcher, sizeof pool, &pool) != 0) {
    pool = bound;
  }
  CPU_OR(&pool, &pool, &bound);
  if (unbinds && CPU_COUNT(&bound) <= kMaxProcessorsInACore) {
    ::sched_setaffinity(0, sizeof pool, &pool);
    ::sched_getaffinity(0, sizeof bound, &bound);
  }
  return threads_for_rank(CPU_COUNT(&bound), CPU_COUNT(&pool), rank, ranks);
}

}  // namespace tumble
