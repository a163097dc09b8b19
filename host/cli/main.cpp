#include <malloc.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "host/cli/commands.h"
#include "host/core/error.h"
#include "host/core/files.h"
#include "host/core/text.h"
#include "host/core/version.h"
#include "host/job/presets.h"
#include "host/store/contents.h"

namespace tumble::cli {
namespace {

struct Arguments {
  JobRequest request;
  RunOptions options;
  BenchOptions bench;
  std::vector<std::string> assignments;
  std::vector<Override> flags;
  std::string device = "auto";
  bool quiet = false;
  bool dry_run = false;
  bool json = false;
};

extern "C" void leave_on_signal(int signal) {
  PendingFile::abandon_newest();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void prepare_process() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // One that is ignored already, as under nohup, stays so.
    if (std::signal(signal, leave_on_signal) == SIG_IGN) {
      std::signal(signal, SIG_IGN);
    }
  }
  // A limit on a file's size is then a write error like any other.
  std::signal(SIGXFSZ, SIG_IGN);
#ifdef __GLIBC__
  // Each piece's buffers are then those of the last, and not fresh pages from the kernel.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
#endif
}

void add_job_options(CLI::App& command, Arguments& args) {
  const auto choose_rig = [&args](const std::string& rig) {
    args.flags.push_back({"clip.rig", rig, "--rig"});
  };
  command
      .add_option_function<std::string>("--rig", choose_rig,
                                        "auto, humanoid, general, or a rig file; default: auto")
      ->type_name("RIG");
  command.add_option("--job", args.request.job_file, "A job file, laid over the preset")
      ->type_name("FILE.toml");
  command.add_option("--set", args.assignments, "One setting, laid over both; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->take_all();
}

void add_device_options(CLI::App& command, Arguments& args) {
  command.add_option("--device", args.device, "Default: auto")
      ->check(CLI::IsMember({"auto", "cpu", "cuda"}));
  command.add_option("--threads", args.options.threads, "Default: all the cores")
      ->check(CLI::Range(1, 4096));
  command
      .add_option("--simd", args.options.instruction_set,
                  "avx512, avx2, neon or portable; default: the fastest that there is")
      ->type_name("NAME");
  command
      .add_option("--batch", args.options.batch_size, "The most episodes that are stepped together")
      ->check(CLI::Range(1, 1 << 20));
  command.add_option("--gpu", args.options.gpu, "Which visible GPU, from 0; default: 0")
      ->check(CLI::Range(0, 4096));
}

void add_run_options(CLI::App& command, Arguments& args) {
  command.add_option("INPUT", args.request.inputs, "BVH clips, or folders searched recursively")
      ->take_all();
  command.add_option("-o,--output", args.options.output, "The dataset to write")
      ->type_name("OUT.h5");
  command.add_option("--preset", args.request.preset, joined(preset_names()) + "; default: track")
      ->type_name("NAME");
  add_job_options(command, args);
  const auto setting = [&](const std::string& key, const char* type, const char* help) {
    const auto add = [&args, key](const std::string& value) {
      args.flags.push_back({key, value, "--" + key});
    };
    command.add_option_function<std::string>("--" + key, add, help)->type_name(type);
  };
  setting("episodes", "N", "Episodes per clip; default: 1");
  setting("duration", "SECONDS", "The longest episode; default: the clip's length, or 4 for drop");
  setting("fps", "RATE", "Stored frames a second; default: 30");
  setting("seed", "N", "For the random draws; default: 0");
  setting("fields", "NAME,...",
          "The frame fields to store, or +NAME,... to add to the default ones");
  setting("compress", "fast|none", "Default: fast");
  add_device_options(command, args);
  command
      .add_option("--replay", args.options.replay,
                  "Step a planned dataset's actions again, with its job unless one is given")
      ->type_name("FILE.h5");
  command.add_flag("--overwrite", args.options.overwrite, "Replace the output if it exists");
  command.add_flag("--dry-run", args.dry_run,
                   "Print the resolved job, its episodes and its size; write nothing");
  command.add_flag("-q,--quiet", args.quiet, "Print only warnings and failures");
}

void add_file_argument(CLI::App& command, Arguments& args, const char* name, const char* help) {
  command
      .add_option_function<std::string>(
          name, [&args](const std::string& path) { args.request.inputs = {path}; }, help)
      ->required()
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
}

void gather_overrides(Arguments& args) {
  for (const std::string& assignment : args.assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos || equals == 0) {
      throw InputError("--set {}: write it as KEY=VALUE, as in --set character.friction=0.5",
                       excerpt(assignment));
    }
    args.request.overrides.push_back({std::string(trimmed(assignment.substr(0, equals))),
                                      std::string(trimmed(assignment.substr(equals + 1))),
                                      "--set"});
  }
  args.request.overrides.insert(args.request.overrides.end(), args.flags.begin(), args.flags.end());
  args.options.device = args.device == "cuda"  ? DeviceChoice::kCuda
                        : args.device == "cpu" ? DeviceChoice::kCpu
                                               : DeviceChoice::kAuto;
}

ExitStatus dispatch(int argc, char** argv) {
  Arguments args;
  CLI::App app("Tumble turns BVH clips into a dataset of simulated ragdolls.", "tumble");
  app.set_version_flag("--version", kSoftware);
  app.require_subcommand(0, 1);
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);

  CLI::App& run_command = *app.add_subcommand("run", "Simulate clips and write an HDF5 dataset");
  add_run_options(run_command, args);

  CLI::App& inspect_command = *app.add_subcommand(
      "inspect", "Show what a clip was read as, and why; or what a dataset holds");
  add_file_argument(inspect_command, args, "FILE", "A BVH clip or a dataset");
  inspect_command.add_flag("--json", args.json, "Print JSON");
  add_job_options(inspect_command, args);

  CLI::App& rig_command = *app.add_subcommand("rig", "Write a clip's ragdoll");
  add_file_argument(rig_command, args, "CLIP", "A BVH clip");
  rig_command.add_option("-o,--output", args.options.output, ".toml to edit, or .xml for MuJoCo")
      ->type_name("FILE")
      ->required();
  rig_command.add_flag("--overwrite", args.options.overwrite, "Replace the output if it exists");
  add_job_options(rig_command, args);

  CLI::App& bench_command = *app.add_subcommand("bench", "Measure the throughput on this machine");
  bench_command.add_option("CLIP", args.bench.clip, "Default: a built-in walk");
  bench_command.add_option("--seconds", args.bench.seconds, "The most for one run; default: 10")
      ->check(CLI::NonNegativeNumber);
  bench_command.add_option("--folder", args.bench.folder,
                           "Where to write; default: the temporary folder");
  bench_command.add_flag("--json", args.json, "Print JSON");
  add_device_options(bench_command, args);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    app.exit(success);
    return kDone;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    throw InputError("{}; see `tumble {}--help`", error.what(),
                     chosen.empty() ? "" : chosen[0]->get_name() + " ");
  }
  gather_overrides(args);
  if (!args.options.replay.empty() && args.request.job_file.empty()) {
    args.request.job_file = args.options.replay;
    args.request.job_text = read_contents(args.options.replay).job;
  }
  if (run_command && args.dry_run) {
    return dry_run(args.request);
  }
  if (run_command) {
    if (args.options.output.empty()) {
      throw InputError("there is no output; name one, as in -o out.h5");
    }
    return run(args.request, args.options, args.quiet);
  }
  if (inspect_command) {
    return inspect(args.request, args.json);
  }
  if (bench_command) {
    return bench(args.bench, args.options, args.json);
  }
  if (rig_command) {
    return rig(args.request, args.options.output, args.options.overwrite);
  }
  fmt::print(stderr, "{}", app.help());
  return kBadInput;
}

}  // namespace
}  // namespace tumble::cli

int main(int argc, char** argv) {
  namespace cli = tumble::cli;
  const auto report = [](const char* message, cli::ExitStatus status) {
    std::fprintf(stderr, "tumble: error: %s\n", tumble::printable(message).c_str());
    return status;
  };
  try {
    cli::prepare_process();
    return cli::dispatch(argc, argv);
  } catch (const tumble::InputError& error) {
    return report(error.what(), cli::kBadInput);
  } catch (const std::bad_alloc&) {
    return report("out of memory; use fewer --threads, or a shorter --duration", cli::kFailed);
  } catch (const std::exception& error) {
    return report(error.what(), cli::kFailed);
  }
}
