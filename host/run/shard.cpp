#include "host/run/shard.h"

#include <tbb/info.h>

#include <charconv>
#include <cstdlib>
#include <optional>
#include <thread>

#include "host/core/error.h"
#include "host/core/text.h"

namespace tumble {
namespace {

constexpr std::int64_t kMostShards = 100'000'000;

std::optional<int> to_count(std::string_view text) {
  int number = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_whole = error == std::errc() && end == text.data() + text.size();
  return is_whole && number >= 0 && number <= kMostShards ? std::optional(number) : std::nullopt;
}

std::optional<int> variable(const char* name) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') {
    return std::nullopt;
  }
  if (const std::optional<int> number = to_count(text)) {
    return number;
  }
  throw InputError("--shard auto: {} is \"{}\", and not a number; give the shard as I/N", name,
                   excerpt(text));
}

/// Its place in a Slurm job array.
Shard array_task() {
  const std::optional<int> id = variable("SLURM_ARRAY_TASK_ID");
  if (!id) {
    return {};
  }
  const int least = variable("SLURM_ARRAY_TASK_MIN").value_or(0);
  const int step = std::max(1, variable("SLURM_ARRAY_TASK_STEP").value_or(1));
  const std::optional<int> most = variable("SLURM_ARRAY_TASK_MAX");
  const int spanned = most ? (*most - least) / step + 1 : 0;
  const int count = variable("SLURM_ARRAY_TASK_COUNT").value_or(spanned);
  if ((most && count != spanned) || *id < least || (*id - least) / step >= count) {
    throw InputError(
        "--shard auto: the job array's indices are not evenly spaced; use a range such as "
        "--array=0-15, or give --shard $SLURM_ARRAY_TASK_ID/N");
  }
  return {(*id - least) / step, count};
}

/// Its place among the processes that one launcher started.
Shard launched_rank() {
  struct Launcher {
    const char *rank, *size, *local_rank, *local_size;
  };
  // MPI's come first, since its ranks inherit the variables of the Slurm job that they are in.
  std::vector<Launcher> launchers{{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
                                   "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
                                  {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
                                  {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", ""}};
  // A batch script is told its job's task count too, though it is only one process.
  if (std::getenv("SLURMD_NODENAME") == nullptr) {
    launchers.push_back({"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID", ""});
  }
  for (const Launcher& launcher : launchers) {
    const std::optional<int> rank = variable(launcher.rank);
    const std::optional<int> size = variable(launcher.size);
    if (!rank || !size) {
      continue;
    }
    if (*rank >= *size) {
      throw InputError("--shard auto: {} is not under {}; give the shard as I/N", launcher.rank,
                       launcher.size);
    }
    // Ranks that are not bound to cores of their own share the machine's.
    const int cores = tbb::info::default_concurrency();
    const int neighbours = variable(launcher.local_size).value_or(0);
    const bool shares =
        neighbours > 1 && cores == static_cast<int>(std::thread::hardware_concurrency());
    return {*rank, *size,
            variable(launcher.local_rank).value_or(variable("SLURM_LOCALID").value_or(0)),
            shares ? std::max(1, cores / neighbours) : 0};
  }
  return {};
}

}  // namespace

Shard parse_shard(const std::string& text) {
  if (text == "auto") {
    const Shard task = array_task();
    const Shard rank = launched_rank();
    if (std::int64_t{task.count} * rank.count > kMostShards) {
      throw InputError("--shard auto: the limit is {}; start fewer", counted(kMostShards, "shard"));
    }
    return {task.index * rank.count + rank.index, task.count * rank.count, rank.local_rank,
            std::min(variable("SLURM_CPUS_PER_TASK").value_or(rank.threads),
                     tbb::info::default_concurrency())};
  }
  const std::size_t slash = text.find('/');
  const std::optional<int> index = to_count(text.substr(0, slash));
  const std::optional<int> count =
      to_count(slash == std::string::npos ? "" : text.substr(slash + 1));
  if (!index || !count || *index >= *count) {
    throw InputError("--shard {}: write auto, or I/N with I from 0 to N - 1, as in --shard 0/4",
                     excerpt(text));
  }
  return {*index, *count};
}

}  // namespace tumble
