#include "host/cli/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "host/core/text.h"

namespace tumble::cli {
namespace {

constexpr int kBarWidth = 24;
// Seconds between updates.
constexpr double kTerminalInterval = 0.1;
constexpr double kLogInterval = 10;

std::size_t terminal_columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

std::string duration_text(double seconds) {
  const long whole = std::lround(seconds);
  if (whole < 60) {
    return fmt::format("{:.{}f} s", seconds, seconds < 9.95 ? 1 : 0);
  }
  return whole < 3600 ? fmt::format("{} min {:02} s", whole / 60, whole % 60)
                      : fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string size_text(double bytes) {
  const int power = std::clamp(static_cast<int>(std::log10(bytes + 1) / 3), 2, 4);
  return fmt::format("{:.1f} {}B", bytes / std::pow(1e3, power), "MGT"[power - 2]);
}

Progress::Progress(bool quiet)
    : quiet_(quiet),
      terminal_(::isatty(STDERR_FILENO) != 0),
      next_time_(terminal_ ? 0 : kLogInterval) {}

RunListener Progress::listener() {
  return {{.warning = [this](const std::string& text) { say("tumble: warning: " + text); },
           .skipped = [this](const std::string& text) { say("tumble: skipped " + text); }},
          [this](const RunSummary& so_far) { show(so_far); }};
}

void Progress::show(const RunSummary& so_far) {
  if (quiet_ || so_far.seconds < next_time_ || so_far.share_done == 0) {
    return;
  }
  next_time_ = so_far.seconds + (terminal_ ? kTerminalInterval : kLogInterval);
  const double done = so_far.share_done;
  const auto filled = static_cast<int>(done * kBarWidth);
  const std::string line = fmt::format(
      "[{}{}] {:3.0f}%  {} left  {}", std::string(filled, '#'),
      std::string(kBarWidth - filled, '.'), std::floor(100 * done),
      duration_text(so_far.seconds * (1 - done) / done),
      so_far.episodes > 0 ? counted(so_far.episodes, "episode") : counted(so_far.clips, "clip"));
  if (terminal_) {
    fmt::print(stderr, "\r{}\x1B[K", line.substr(0, terminal_columns() - 1));
    drawn_ = true;
  } else {
    fmt::print(stderr, "{}\n", line);
  }
}

void Progress::say(const std::string& line) {
  clear();
  fmt::print(stderr, "{}\n", printable(line));
}

void Progress::clear() {
  if (drawn_) {
    std::fputs("\r\x1B[K", stderr);
    drawn_ = false;
  }
}

}  // namespace tumble::cli
