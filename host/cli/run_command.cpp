#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "host/cli/commands.h"
#include "host/cli/progress.h"
#include "host/core/text.h"
#include "host/run/forecast.h"

namespace tumble::cli {
namespace {

void list_failures(const RunSummary& summary, Progress& progress) {
  for (const FailedEpisode& failed : summary.first_failures) {
    progress.say(fmt::format(
        "tumble: {}: episode {}{} {} after {:.2f} s", failed.clip, failed.number,
        failed.segment == 0 ? "" : fmt::format(", segment {},", failed.segment),
        failed.status == kernel::Status::kDiverged ? "diverged" : "lost the clip", failed.time));
  }
  if (const auto more = summary.diverged + summary.lost - std::ssize(summary.first_failures);
      more > 0) {
    progress.say(
        fmt::format("tumble: and {} more; see episodes/status in the dataset", grouped(more)));
  }
}

std::string size_text(double bytes) {
  const int power = std::clamp(static_cast<int>(std::log10(bytes + 1) / 3), 2, 4);
  return fmt::format("{:.1f} {}B", bytes / std::pow(1e3, power), "MGT"[power - 2]);
}

void print_summary(const Job& job, const RunOptions& options, const RunSummary& summary) {
  const auto row = [](const char* label, const std::string& text) {
    fmt::print("  {:<16}{}\n", label, text);
  };
  std::error_code ignored;
  fmt::print("Wrote {} ({}) in {}\n", printable(options.output),
             size_text(static_cast<double>(std::filesystem::file_size(options.output, ignored))),
             duration_text(summary.seconds));
  row("episodes",
      fmt::format("{} from {}: {} at {} fps", grouped(summary.episodes),
                  counted(summary.clips, "clip"), counted(summary.frames, "frame"), job.fps));
  row("failures",
      fmt::format("{} diverged, {} lost their clip, {} skipped", grouped(summary.diverged),
                  grouped(summary.lost), counted(summary.skipped, "clip")));
  const auto frames = static_cast<double>(std::max<std::int64_t>(summary.frames, 1));
  row("tracking error",
      summary.judged_frames == 0
          ? "none to measure: nothing follows the clip"
          : fmt::format("{:.1f} mm from the fitted reference, on average",
                        1000 * summary.error / static_cast<double>(summary.judged_frames)));
  row("assistance", summary.assist_force == 0
                        ? "none"
                        : fmt::format("carries {}% of the weight; its forces add up to {}% of it",
                                      std::lround(100 * summary.assist_lift / frames),
                                      std::lround(100 * summary.assist_force / frames)));
  const auto steps = static_cast<double>(summary.steps);
  row("speed", job.planner.enabled
                   ? fmt::format("{:.2g} s of motion a second, at {} Hz",
                                 steps / job.step_rate() / summary.seconds, job.step_rate())
                   : fmt::format("{} steps a second, at {} Hz",
                                 grouped(std::llround(steps / summary.seconds)), job.step_rate()));
  row("device", fmt::format("{}, {}", summary.device, counted(summary.threads, "thread")));
}

RunListener listen(Progress& progress) {
  return {.warning = [&](const std::string& text) { progress.say("tumble: warning: " + text); },
          .skipped = [&](const std::string& text) { progress.say("tumble: skipped " + text); },
          .progress = [&](const RunSummary& so_far) { progress.show(so_far); }};
}

}  // namespace

ExitStatus dry_run(const JobRequest& request) {
  const Job job = resolve_job(request);
  Progress progress(true);
  const Forecast forecast = forecast_job(job, listen(progress));
  fmt::print("{}\n# {} from {}; {} skipped\n# about {}, and {} on disk\n", to_toml(job),
             counted(forecast.episodes, "episode"), counted(forecast.clips, "clip"),
             grouped(forecast.skipped),
             counted(std::llround(std::min(forecast.frames, 9e18)), "frame"),
             size_text(forecast.bytes));
  return forecast.skipped > 0 ? kDoneWithFaults : kDone;
}

ExitStatus run(const JobRequest& request, const RunOptions& options, bool quiet) {
  const Job job = resolve_job(request);
  Progress progress(quiet);
  const RunSummary summary = run_job(job, options, listen(progress));
  progress.clear();
  list_failures(summary, progress);
  if (!quiet) {
    print_summary(job, options, summary);
  }
  return summary.skipped > 0 || summary.diverged > 0 ? kDoneWithFaults : kDone;
}

}  // namespace tumble::cli
