#include "host/cli/commands.h"
#include "host/cli/progress.h"
#include "host/core/text.h"
#include "host/core/threads.h"
#include "host/score/scoring.h"

namespace tumble::cli {

ExitStatus score(const Arguments& args) {
  const scoring::Outputs outputs(args.options.output, args.report, args.options.overwrite);
  const scoring::Request request{load_job(args.job.for_fitting()), args.any_floor};
  Progress progress(args.quiet);
  const RunListener listener = progress.listener();
  scoring::Scores scores;
  with_threads(args.options.threads, listener.warning, [&] {
    scores = scoring::score_clips(request, listener);
    outputs.write(request, scores.rows);
  });
  progress.clear();
  if (args.options.output.empty()) {
    fmt::print("{}", printable(scoring::make_csv(scores.rows)));
  } else if (!args.quiet) {
    const auto& lowest = std::ranges::min(scores.rows, {}, &scoring::ClipScore::score);
    fmt::print("Scored {} into {}; the lowest is {}, with {:.2f}\n",
               counted(std::ssize(scores.rows), "clip"), printable(args.options.output),
               printable(lowest.path), lowest.score);
  }
  return scores.skipped == 0 ? kDone : kDoneWithFaults;
}

}  // namespace tumble::cli
