#include "host/cluster/shard.h"

#include <tbb/info.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <optional>

#include "host/cluster/affinity.h"
#include "host/core/error.h"
#include "host/core/text.h"

namespace tumble {
namespace {

constexpr std::int64_t kMaxShards = 100'000'000;

std::optional<int> to_count(std::string_view text) {
  int number = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_whole = error == std::errc() && end == text.data() + text.size();
  return is_whole && number >= 0 && number <= kMaxShards ? std::optional(number) : std::nullopt;
}

std::string text_variable(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? "" : text;
}

std::optional<int> variable(const char* name) {
  const std::string text = text_variable(name);
  if (text.empty()) {
    return std::nullopt;
  }
  if (const std::optional<int> number = to_count(text)) {
    return number;
  }
  throw InputError("--shard auto: {} is \"{}\", and not a number; give the shard as I/N", name,
                   excerpt(text));
}

/// This process's place in a Slurm job array.
Shard array_task() {
  const std::optional<int> id = variable("SLURM_ARRAY_TASK_ID");
  if (!id) {
    return {};
  }
  const int first = variable("SLURM_ARRAY_TASK_MIN").value_or(0);
  const int step = std::max(1, variable("SLURM_ARRAY_TASK_STEP").value_or(1));
  const std::optional<int> last = variable("SLURM_ARRAY_TASK_MAX");
  const int spanned = last ? (*last - first) / step + 1 : 0;
  const int count = variable("SLURM_ARRAY_TASK_COUNT").value_or(spanned);
  if ((last && count != spanned) || *id < first || (*id - first) / step >= count) {
    throw InputError(
        "--shard auto: the job array's indices are not evenly spaced; use a range such as "
        "--array=0-15, or give --shard $SLURM_ARRAY_TASK_ID/N");
  }
  return {(*id - first) / step, count};
}

bool variables_differ(const char* first, const char* second) {
  const std::string one = text_variable(first);
  const std::string other = text_variable(second);
  return !one.empty() && !other.empty() && one != other;
}

/// Slurm's daemon puts the step's name in its title, as in "slurmstepd: [12.batch]".
bool is_in_batch_step() {
  const int daemon = parent_process(to_count(text_variable("SLURM_TASK_PID")).value_or(0));
  std::string title;
  std::getline(std::ifstream(fmt::format("/proc/{}/cmdline", daemon)), title);
  return title.find(".batch") != std::string::npos;
}

/// Whether the variables of an srun step only reached this process by inheritance, so that no other
/// task runs this command: it was typed at the shell of `srun --pty`, or is in a batch script that
/// was submitted from a step. Either is task 0. If that is misjudged, task 0 only repeats others'
/// work, whereas the opposite mistake would leave parts unmade.
bool has_inherited_step() {
  return text_variable("SLURM_PROCID") == "0" &&
         ((!text_variable("SLURM_PTY_PORT").empty() && std::ifstream("/dev/tty").is_open()) ||
          variables_differ("SLURM_NTASKS", "SLURM_STEP_NUM_TASKS") ||
          variables_differ("SLURM_TASKS_PER_NODE", "SLURM_STEP_TASKS_PER_NODE") ||
          is_in_batch_step());
}

/// The names of a launcher's variables.
struct Launcher {
  const char *rank, *size, *local_rank, *local_size;
};

constexpr Launcher kOpenMpi{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
                            "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"};
constexpr Launcher kPmi{"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"};
constexpr Launcher kSrun{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", ""};
constexpr Launcher kSlurmJob{"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID", ""};

/// The launcher that started this process, or null if it was started alone.
const Launcher* find_launcher() {
  const auto is_set = [](const Launcher& launcher) {
    return !text_variable(launcher.rank).empty() && !text_variable(launcher.size).empty();
  };
  // srun sets PMI's variables too, for its own tasks.
  const bool is_sruns_pmi = text_variable(kPmi.local_size).empty() &&
                            text_variable(kPmi.rank) == text_variable(kSrun.rank) &&
                            text_variable(kPmi.size) == text_variable(kSrun.size);
  // MPI comes first, since its ranks inherit the variables of the Slurm job that they are in.
  if (is_set(kOpenMpi)) {
    return &kOpenMpi;
  }
  if (is_set(kPmi) && !is_sruns_pmi) {
    return &kPmi;
  }
  if (is_set(kSrun)) {
    return has_inherited_step() ? nullptr : &kSrun;
  }
  // A batch script is told its job's task count too, though it is only one process.
  return is_set(kSlurmJob) && text_variable("SLURMD_NODENAME").empty() ? &kSlurmJob : nullptr;
}

/// This process's place among those that one launcher started.
Shard launched_rank(const Launcher& launcher, int wanted_threads) {
  Shard rank{variable(launcher.rank).value_or(0), variable(launcher.size).value_or(1)};
  if (rank.index >= rank.count) {
    throw InputError("--shard auto: {} is not under {}; give the shard as I/N", launcher.rank,
                     launcher.size);
  }
  // srun lists the tasks of this node.
  const auto slurm_tasks =
      static_cast<int>(std::ranges::count(text_variable("SLURM_GTIDS"), ',')) + 1;
  rank.local_rank = variable(launcher.local_rank).value_or(variable("SLURM_LOCALID").value_or(0));
  rank.local_ranks = variable(launcher.local_size).value_or(slurm_tasks);
  // Open MPI binds up to two ranks to a core each unless it is told otherwise.
  const bool is_bound_by_default = &launcher == &kOpenMpi && rank.count <= 2 &&
                                   text_variable("OMPI_MCA_hwloc_base_binding_policy").empty();
  // srun gives each task its own processors, but mpirun's ranks share those of one task.
  if (&launcher == &kOpenMpi || &launcher == &kPmi || !variable("SLURM_CPUS_PER_TASK")) {
    rank.threads = claim_processors(launcher.rank, rank.local_rank, rank.local_ranks,
                                    is_bound_by_default && wanted_threads != 1);
  }
  if (&launcher == &kSrun && !text_variable("SLURM_GPUS_PER_TASK").empty()) {
    rank.local_ranks = 1;
  }
  return rank;
}

Shard automatic_shard(int wanted_threads) {
  const Shard task = array_task();
  const Launcher* launcher = find_launcher();
  Shard shard = launcher != nullptr ? launched_rank(*launcher, wanted_threads) : Shard();
  if (std::int64_t{task.count} * shard.count > kMaxShards) {
    throw InputError("--shard auto: the limit is {}; start fewer", counted(kMaxShards, "shard"));
  }
  shard.is_rank = shard.count > 1;
  shard.index += task.index * shard.count;
  shard.count *= task.count;
  if (const std::optional<int> allotted = variable("SLURM_CPUS_PER_TASK")) {
    shard.threads =
        std::min(*allotted, shard.threads > 0 ? shard.threads : tbb::info::default_concurrency());
  }
  return shard;
}

}  // namespace

Shard parse_shard(const std::string& text, int wanted_threads) {
  if (text == "auto") {
    return automatic_shard(wanted_threads);
  }
  const std::size_t slash = text.find('/');
  const std::optional<int> index = to_count(text.substr(0, slash));
  const std::optional<int> count =
      to_count(slash == std::string::npos ? "" : text.substr(slash + 1));
  if (!index || !count || *index >= *count) {
    throw InputError("--shard {}: write auto, or I/N with I from 0 to N - 1, as in --shard 0/4",
                     excerpt(text));
  }
  const Launcher* launcher = find_launcher();
  return {*index, *count, launcher != nullptr && to_count(text_variable(launcher->size)) > 1};
}

}  // namespace tumble
