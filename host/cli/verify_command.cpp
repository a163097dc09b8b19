#include "host/cli/commands.h"
#include "host/cli/progress.h"
#include "host/core/error.h"
#include "host/core/shell.h"
#include "host/core/text.h"
#include "host/core/threads.h"
#include "host/dataset/manifest.h"
#include "host/dataset/verify.h"

namespace tumble::cli {
namespace {

std::string describe_faults(const std::string& path, const VerifyReport& report) {
  std::string text;
  std::vector<std::string> removal{"rm", "--"};
  bool has_strays = false;
  for (const Fault& fault : report.faults) {
    const char* kinds[] = {"missing", "damaged: ", "mixed: ", "stray: "};
    text += fmt::format("{}: {}{}\n", fault.path, kinds[fault.kind], fault.reason);
    if (fault.kind == Fault::kDamaged || fault.kind == Fault::kMixed) {
      removal.push_back(fault.path);
    }
    has_strays = has_strays || fault.kind == Fault::kStray;
  }
  if (!report.is_folder) {
    return text +
           "Copy it again, or make it again by repeating its `tumble run` with --overwrite.\n";
  }
  text += fmt::format("\n{}: {} in a folder of {}.\n", path,
                      counted(std::ssize(report.faults), "fault"), counted(report.files, "part"));
  if (has_strays) {
    text += "Move each stray file out of the folder.\n";
  }
  if (report.faults[0].kind != Fault::kStray) {
    text += "To make those parts again, with the same episodes, and keep the others:\n";
    text += removal.size() > 2 ? "  " + shell_line(removal) + "\n" : "";
    text += "  " + resume_command(path) + "\n";
    text +=
        "For that `run`, the command that made the folder will do, or `tumble submit --resume`.\n";
  }
  return text;
}

}  // namespace

ExitStatus verify(const Arguments& args) {
  Progress progress(true);
  try {
    const RunListener listener = progress.listener();
    VerifyReport report;
    with_threads(0, listener.warning, [&] { report = verify_dataset(args.path); });
    std::ranges::for_each(report.warnings, listener.warning);
    for (const auto& [clip, reason] : report.skipped) {
      fmt::print(
          "skipped {}\n",
          printable(reason.starts_with(clip) ? reason : fmt::format("{}: {}", clip, reason)));
    }
    if (!report.faults.empty()) {
      fmt::print("{}", printable(describe_faults(args.path, report)));
      return kFailed;
    }
    fmt::print(
        "{}: {}: {}, {}, {}{}\n", printable(args.path),
        report.skipped.empty()
            ? "complete and undamaged"
            : "undamaged, but it lacks " + counted(std::ssize(report.skipped), "skipped clip"),
        counted(report.files, report.is_folder ? "part" : "file"),
        size_text(static_cast<double>(report.bytes)), counted(report.episodes, "episode"),
        report.failed == 0
            ? ""
            : fmt::format(", of which {} diverged or lost their clip", grouped(report.failed)));
    return kDone;
  } catch (const DamagedError& error) {
    fmt::print("{}\n", printable(error.what()));
    return kFailed;
  }
}

}  // namespace tumble::cli
