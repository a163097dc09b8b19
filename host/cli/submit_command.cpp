// `tumble submit`: a run as a Slurm job array, and a job that verifies it.
#include <algorithm>
#include <filesystem>

#include "host/cli/commands.h"
#include "host/cli/progress.h"
#include "host/core/child.h"
#include "host/core/error.h"
#include "host/core/shell.h"
#include "host/core/text.h"
#include "host/run/folder_plan.h"

namespace tumble::cli {
namespace {

using Words = std::vector<std::string>;

constexpr int kUsualTasks = 64;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// sbatch reads these lines itself, by rules that are not the shell's.
std::string directive(const std::string& name, const std::string& value) {
  const std::string both = name + value;
  if (both != printable(both) || both.find('\n') != std::string::npos) {
    throw InputError("{} {}: Slurm cannot take a control character; remove it", excerpt(name),
                     excerpt(value));
  }
  std::string text;
  for (const char c : value) {
    text += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  }
  const bool is_plain = value.find_first_of(" \"'\\#") == std::string::npos;
  return value.empty() ? ""
                       : fmt::format("#SBATCH {0}={1}{2}{1}\n", name, is_plain ? "" : "\"", text);
}

/// Each process takes one.
int gpus_per_task(const std::string& gpus) {
  const std::string count = gpus.substr(gpus.rfind(':') + 1);
  if (!gpus.empty() && (count.empty() || count.size() > 3 || count[0] == '0' ||
                        count.find_first_not_of("0123456789") != std::string::npos)) {
    throw InputError("--gpus {}: write a count or TYPE:COUNT, as in --gpus a100:1", excerpt(gpus));
  }
  return gpus.empty() ? 0 : std::stoi(count);
}

class Scripts {
 public:
  explicit Scripts(const Arguments& args)
      : args_(args), given_(args.submit), gpus_(gpus_per_task(given_.gpus)) {}

  int processes_per_task() const { return std::max(gpus_, 1); }

  /// `job` is the flags that say what to make.
  std::string array(int tasks, const Words& job) const {
    const std::string range =
        fmt::format("0-{}{}", tasks - 1,
                    given_.most_running > 0 ? fmt::format("%{}", given_.most_running) : "");
    const int cpus = given_.cpus > 0 ? given_.cpus : args_.options.threads;
    const Words launcher = gpus_ > 1 ? Words{"srun", "--export=ALL"} : Words{};
    return header(given_.name) + directive("--array", range) + directive("--nodes", "1") +
           directive("--ntasks", std::to_string(processes_per_task())) +
           directive("--cpus-per-task", cpus > 0 ? std::to_string(cpus) : "") +
           directive("--gres", gpus_ > 0 ? "gpu:" + given_.gpus : "") + more(false) +
           // From version 22.05 on, srun does not take this from the job.
           (gpus_ > 1 && cpus > 0 ? fmt::format("export SRUN_CPUS_PER_TASK={}\n", cpus) : "") +
           "# Status 3 is a finished share, in which clips were skipped or episodes diverged.\n" +
           shell_line(launcher + given_.program +
                      Words{"run", "--output=" + args_.options.output, "--shard=auto"} +
                      given_.machine_flags + job) +
           " || exit $(($? == 3 ? 0 : $?))\n";
  }

  std::string check() const {
    return header(given_.name + "-verify") + more(true) + shell_line(verify_words()) + "\n";
  }

  Words verify_words() const {
    return given_.program + Words{"verify", "--", args_.options.output};
  }

 private:
  std::string header(const std::string& name) const {
    return "#!/bin/bash\n" + directive("--job-name", name) +
           directive("--partition", given_.partition) + directive("--account", given_.account) +
           directive("--time", given_.time) + directive("--mem", given_.memory) +
           "#SBATCH --requeue\n" + directive("--open-mode", "append");
  }

  /// The user's own options, and then the start of the script proper.
  std::string more(bool without_gpus) const {
    std::string text;
    for (const std::string& option : given_.more) {
      const std::size_t equals = std::min(option.find('='), option.size());
      const std::string name = option.substr(0, equals);
      if (!name.starts_with("--") ||
          name.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") != std::string::npos) {
        throw InputError("--sbatch {}: write one long option, as in --sbatch=--qos=low",
                         excerpt(option));
      }
      if (name == "--array" || name == "--ntasks" || name == "--wrap") {
        throw InputError("--sbatch {}: the script sets that itself; use --shards", excerpt(option));
      }
      if (!without_gpus || (name != "--gres" && name.find("gpu") == std::string::npos)) {
        text += equals == option.size() ? "#SBATCH " + name + "\n"
                                        : directive(name, option.substr(equals + 1));
      }
    }
    return text + "\n" + shell_line({"cd", std::filesystem::current_path().string()}) +
           " || exit\n";
  }

  const Arguments& args_;
  const SubmitOptions& given_;
  int gpus_;
};

/// Returns the job's id.
std::string sbatch(const Words& options, const std::string& script) {
  const std::string printed = run_program(Words{"sbatch", "--parsable"} + options, script);
  // A site's wrapper may print a banner first, and the cluster's name may follow the id.
  std::string_view line =
      trimmed(std::string_view(printed).substr(0, printed.find_last_not_of(" \n") + 1));
  line = line.substr(line.rfind('\n') + 1);
  line = line.substr(std::min(line.size(), line.find_first_of("0123456789")));
  std::string id(line.substr(0, line.find_first_not_of("0123456789")));
  if (id.empty()) {
    throw std::runtime_error(
        fmt::format("sbatch printed \"{}\", and no job id; see squeue", excerpt(printed)));
  }
  return id;
}

}  // namespace

ExitStatus submit(const Arguments& args) {
  const SubmitOptions& given = args.submit;
  const std::string& folder = args.options.output;
  if (!args.options.is_folder()) {
    throw InputError("a job array writes a folder; name one without .h5, as in -o out");
  }
  const Job job = resolve_job(args.request);
  const Scripts scripts(args);
  const std::string check = scripts.check();
  Progress progress(true);
  const auto count_tasks = [&](std::size_t parts) {
    const int each = scripts.processes_per_task();
    return given.shards > 0 ? given.shards
                            : std::min((static_cast<int>(parts) + each - 1) / each, kUsualTasks);
  };
  if (args.dry_run) {
    if (args.options.overwrite) {
      throw InputError(
          "a script cannot --overwrite, since its tasks start at different times; "
          "remove {} yourself",
          folder);
    }
    const std::size_t parts = preview_plan(job, args.options, progress.listener()).parts.size();
    fmt::print("{}\n# It makes {}. Submit it with sbatch, and when it has ended, run:\n#   {}\n",
               scripts.array(count_tasks(parts), given.job_flags),
               counted(static_cast<long long>(parts), "part"), shell_line(scripts.verify_words()));
    return kDone;
  }

  // Whatever can be refused is, before the folder changes.
  scripts.array(1, {});
  require_program("sbatch", "submit from a Slurm login node, or add --print to see the script");
  const std::size_t parts = settle_plan(job, args.options, progress.listener()).parts.size();
  const int tasks = count_tasks(parts);
  // The tasks take the job from the manifest, so none of them searches the library again.
  const std::string array = sbatch({}, scripts.array(tasks, {"--resume"}));
  fmt::print("Submitted job array {}: {} for the {} of {}\n", array, counted(tasks, "task"),
             counted(static_cast<long long>(parts), "part"), printable(folder));
  std::fflush(stdout);
  fmt::print("Submitted job {}, which then verifies it\nTo follow it: {}\n",
             sbatch({"--dependency=afterany:" + array}, check),
             shell_line({"tumble", "inspect", folder}));
  return kDone;
}

}  // namespace tumble::cli
