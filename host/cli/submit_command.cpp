// `tumble submit`: a run as a Slurm job array, and a job that verifies it.
#include <algorithm>
#include <cmath>
#include <filesystem>

#include "host/cli/commands.h"
#include "host/cli/progress.h"
#include "host/cluster/slurm.h"
#include "host/core/child.h"
#include "host/core/error.h"
#include "host/core/shell.h"
#include "host/core/signals.h"
#include "host/core/text.h"
#include "host/core/threads.h"
#include "host/run/engine.h"
#include "host/run/parts/folder_plan.h"

namespace tumble::cli {
namespace {

using Words = std::vector<std::string>;

constexpr int kDefaultTasks = 64;
/// By default, each GPU gets at least the work that would take one core an hour.
constexpr double kCoreSecondsForAGpu = 3600;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The count in --gpus. Each GPU gets a process of its own.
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
  bool uses_gpus() const {
    return args_.options.device == DeviceChoice::kCuda ||
           (gpus_ > 0 && args_.options.device == DeviceChoice::kAuto);
  }

  /// `job` holds the flags that say what to make.
  BatchScript array(int tasks, const Words& job) const {
    const std::string range = fmt::format(
        "0-{}{}", tasks - 1, given_.max_running > 0 ? fmt::format("%{}", given_.max_running) : "");
    const int cpus = given_.cpus > 0 ? given_.cpus : args_.options.threads;
    const std::string processes = std::to_string(processes_per_task());
    BatchScript script = start_script(given_.name,
                                      {{"--array", range},
                                       {"--nodes", "1"},
                                       {"--ntasks", processes},
                                       {"--cpus-per-task", cpus > 0 ? std::to_string(cpus) : ""},
                                       {"--gres", gpus_ > 0 ? "gpu:" + given_.gpus : ""}},
                                      true);
    script.commands +=
        "# A job that is submitted from inside srun or mpirun inherits their variables.\n"
        "unset SLURM_PROCID \"${!SLURM_STEP@}\" \"${!SLURM_PTY@}\" \"${!SLURM_CPU_BIND@}\" "
        "\"${!PMI_@}\" "
        "\"${!OMPI_COMM_@}\"\n";
    Words launcher;
    if (gpus_ > 1) {
      launcher = {"srun", "--export=ALL", "--ntasks=" + processes, "--kill-on-bad-exit=0"};
      // From version 22.05 on, srun does not take this from the job.
      script.commands += cpus > 0 ? fmt::format("export SRUN_CPUS_PER_TASK={}\n", cpus) : "";
    }
    const bool names_device = std::ranges::any_of(
        given_.machine_flags, [](const std::string& flag) { return flag.starts_with("--device"); });
    script.commands +=
        "# Status 3 is a finished share, in which clips were skipped or episodes diverged.\n" +
        shell_line(launcher + given_.program +
                   Words{"run", "--output=" + args_.options.output, "--shard=auto"} +
                   (gpus_ > 0 && !names_device ? Words{"--device=cuda"} : Words{}) +
                   given_.machine_flags + job) +
        " || exit $(($? == 3 ? 0 : $?))\n";
    return script;
  }

  BatchScript check() const {
    BatchScript script = start_script(given_.name + "-verify", {}, false);
    script.commands += shell_line(verify_words()) + "\n";
    return script;
  }

  Words verify_words() const {
    return given_.program + Words{"verify", "--", args_.options.output};
  }

 private:
  /// Starts a script with the options that both scripts share, then `extra`, then the user's.
  BatchScript start_script(const std::string& name, const std::vector<BatchScript::Option>& extra,
                           bool with_gpus) const {
    BatchScript script{{{"--job-name", name},
                        {"--partition", given_.partition},
                        {"--account", given_.account},
                        {"--time", given_.time},
                        {"--mem", given_.memory},
                        {"--requeue"},
                        {"--open-mode", "append"}},
                       shell_line({"cd", std::filesystem::current_path().string()}) + " || exit\n"};
    script.options.insert(script.options.end(), extra.begin(), extra.end());
    for (const std::string& text : given_.more) {
      const BatchScript::Option option = parse_option(text);
      if (with_gpus || (option.name != "--gres" && option.name.find("gpu") == std::string::npos)) {
        script.options.push_back(option);
      }
    }
    return script;
  }

  static BatchScript::Option parse_option(const std::string& text) {
    const std::size_t equals = text.find('=');
    const std::string name = text.substr(0, equals);
    if (!name.starts_with("--") ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") != std::string::npos) {
      throw InputError("--sbatch {}: write one long option, as in --sbatch=--qos=low",
                       excerpt(text));
    }
    if (name == "--array" || name == "--ntasks" || name == "--wrap") {
      throw InputError("--sbatch {}: the script sets that itself; use --shards", excerpt(text));
    }
    return {name,
            equals == std::string::npos ? std::nullopt : std::optional(text.substr(equals + 1))};
  }

  const Arguments& args_;
  const SubmitOptions& given_;
  int gpus_;
};

/// How many GPUs the unmade parts can keep busy, each with a long run of large batches.
double count_useful_gpus(const Job& job, const RunOptions& options, const Manifest& manifest) {
  double cost = 0;
  double episodes = 0;
  for (std::size_t p = 0; p < manifest.parts.size(); ++p) {
    if (options.overwrite || !stamp_of(part_path(options.output, p)).is_readable()) {
      cost += manifest.parts[p].cost;
      episodes += static_cast<double>(manifest.parts[p].episodes());
    }
  }
  return std::min(cost / kCoreSecondsForAGpu,
                  episodes / static_cast<double>(min_episodes_for_gpu(job)));
}

int count_tasks(const Job& job, const Arguments& args, const Scripts& scripts,
                const Manifest& manifest, const RunListener& listener) {
  const int asked = args.submit.shards;
  if (const int limit = asked > kDefaultMaxArraySize ? max_array_size() : asked; asked > limit) {
    listener.warning(fmt::format(
        "--shards {}: Slurm takes at most {} in an array, so those share the work; allow them more "
        "--time",
        asked, counted(limit, "task")));
    return limit;
  }
  if (asked > 0) {
    return asked;
  }
  auto processes = static_cast<double>(manifest.parts.size());
  if (scripts.uses_gpus()) {
    processes = std::min(processes, std::floor(count_useful_gpus(job, args.options, manifest)));
  }
  return std::clamp(static_cast<int>(std::ceil(processes / scripts.processes_per_task())), 1,
                    kDefaultTasks);
}

void print_script(const Job& job, const Arguments& args, const RunListener& listener) {
  const Scripts scripts(args);
  if (args.options.overwrite) {
    throw InputError(
        "a script cannot --overwrite, since its tasks start at different times; remove {} yourself",
        args.options.output);
  }
  const Manifest manifest = preview_plan(job, args.options, listener);
  const BatchScript script =
      scripts.array(count_tasks(job, args, scripts, manifest, listener), args.submit.job_flags);
  for (const std::string& variable : script.overriding_variables()) {
    listener.warning(variable + " is set, and sbatch prefers it to the script; unset it first");
  }
  fmt::print("{}\n# It makes {}. Submit it with sbatch, and when it has ended, run:\n#   {}\n",
             script.text(), counted(std::ssize(manifest.parts), "part"),
             shell_line(scripts.verify_words()));
}

/// The tasks read the manifest as soon as sbatch accepts them, so it is written first, and taken
/// back if sbatch refuses or is interrupted.
std::string submit_array(PlanChange& plan, const BatchScript& script, const std::string& folder) {
  const DeferredSignals deferred;
  if (plan.replaces_dataset()) {
    plan.apply();
  }
  try {
    return sbatch(script);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(plan.undo() ? fmt::format("{}; {} is as it was", error.what(), folder)
                                         : error.what());
  }
}

void submit_job(const Job& job, const Arguments& args, const RunListener& listener) {
  const std::string& folder = args.options.output;
  const Scripts scripts(args);
  BatchScript check = scripts.check();
  // Every check comes before the folder changes.
  scripts.array(1, {}).text();
  require_program("sbatch", "submit from a Slurm login node, or add --print to see the script");
  if (!args.options.replay.empty()) {
    open_replay(args.options.replay, job, listener,
                whole_clips(job, find_job_clips(job, {})).clips);
  }
  int tasks = 0;
  PlanChange plan = settle_plan(job, args.options, listener, [&](const PlanChange& planned) {
    tasks = count_tasks(job, args, scripts, planned.manifest(), listener);
  });

  // The tasks take the job from the manifest, so none of them searches the library again.
  const std::string array = submit_array(plan, scripts.array(tasks, {"--resume"}), folder);
  fmt::print("Submitted job array {}: {} for the {} of {}\n", array, counted(tasks, "task"),
             counted(std::ssize(plan.manifest().parts), "part"), printable(folder));
  std::fflush(stdout);
  check.options.push_back({"--dependency", "afterany:" + array});
  fmt::print("Submitted job {}, which then verifies it\nTo follow it: {}\n", sbatch(check),
             shell_line({"tumble", "inspect", folder}));
}

}  // namespace

ExitStatus submit(const Arguments& args) {
  if (!args.options.is_folder()) {
    throw InputError("a job array writes a folder; name one without .h5, as in -o out");
  }
  const Job job = load_job(args.job);
  Progress progress(true);
  const RunListener listener = progress.listener();
  with_threads(0, listener.warning,
               [&] { (args.submit.only_prints ? print_script : submit_job)(job, args, listener); });
  return kDone;
}

}  // namespace tumble::cli
