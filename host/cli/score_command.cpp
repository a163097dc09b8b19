#include "host/cli/commands.h"
#include "host/cli/progress.h"
#include "host/core/text.h"
#include "host/library/score_job.h"

namespace tumble::cli {

ExitStatus score(const Arguments& args) {
  Progress progress(args.quiet);
  const scoring::Scores scores =
      score_job(args, {args.report, args.any_floor}, progress.listener());
  progress.clear();
  if (args.options.output.empty()) {
    fmt::print("{}", printable(scoring::make_csv(scores.rows)));
  } else if (!args.quiet) {
    const auto& lowest = std::ranges::min(scores.rows, {}, &scoring::ClipScore::score);
    fmt::print("Scored {} into {}; the lowest is {}, with {:.2f}\n",
               counted(std::ssize(scores.rows), "clip"), printable(args.options.output),
               printable(lowest.path), lowest.score);
  }
  return scores.skipped.empty() ? kDone : kDoneWithFaults;
}

}  // namespace tumble::cli
