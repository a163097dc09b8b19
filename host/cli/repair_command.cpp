#include <algorithm>

#include "host/cli/commands.h"
#include "host/cli/progress.h"
#include "host/core/text.h"
#include "host/library/repair_job.h"

namespace tumble::cli {

ExitStatus repair(const Arguments& args) {
  Progress progress(args.quiet);
  const std::vector<RepairOutcome> outcomes = repair_job(args, args.format, progress.listener());
  progress.clear();
  const auto count = [&](RepairOutcome::Status status) {
    return std::ranges::count(outcomes, status, &RepairOutcome::status);
  };
  if (!args.quiet) {
    fmt::print("Repaired {} of {} into {}: {} by motors alone, and {} with outside forces\n",
               grouped(std::ssize(outcomes) - count(RepairOutcome::kFailed)),
               counted(std::ssize(outcomes), "clip"), printable(args.options.output),
               grouped(count(RepairOutcome::kByMotors)), grouped(count(RepairOutcome::kAssisted)));
  }
  return count(RepairOutcome::kFailed) == 0 ? kDone : kDoneWithFaults;
}

}  // namespace tumble::cli
