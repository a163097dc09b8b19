#include "host/view/sheet.h"

#include <fmt/format.h>

#include <filesystem>

#include "host/core/threads.h"
#include "host/view/framing.h"
#include "host/view/lettering.h"
#include "host/view/png_writer.h"

namespace tumble {
namespace {

constexpr int kColumns = 8;
// In pixels.
constexpr int kSide = 200, kCaption = 26, kLegendWidth = 280;
constexpr int kRowHeight = kCaption + kSide;

/// Picks frames from the start, or just before a fall or a stumble, until the character comes to
/// rest. The frame of the hardest push is always included.
std::vector<ShownFrame> choose_frames(const ShownEpisode& episode, double span) {
  constexpr double kBeforeFall = 0.5;  // s
  constexpr double kAfterOutcome = 0.5;
  std::span all = episode.frames;
  while (all.size() > kColumns && all[0].time < episode.upset_time - kBeforeFall) {
    all = all.subspan(1);
  }
  // A stumble is over quickly, and what follows it would take most of the frames.
  while (all.size() > kColumns && episode.outcome_time >= 0 &&
         all.back().time > episode.outcome_time + kAfterOutcome) {
    all = all.first(all.size() - 1);
  }
  const auto is_as_at_the_end = [&](const ShownFrame& frame) {
    return std::ranges::equal(frame.pose, all.back().pose,
                              [&](const Placement& a, const Placement& b) {
                                return (a.position - b.position).norm() < 0.02 * span;
                              });
  };
  std::size_t last = all.size() - 1;
  while (last > kColumns && is_as_at_the_end(all[last - 1])) {
    --last;
  }
  const std::size_t count = std::min<std::size_t>(kColumns, last + 1);
  const std::size_t gaps = std::max<std::size_t>(count - 1, 1);
  std::vector<ShownFrame> chosen;
  chosen.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    chosen.push_back(all[i * last / gaps]);
  }
  const auto push =
      std::ranges::max_element(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(last) + 1, {},
                               [](const ShownFrame& frame) { return frame.totals[kPush]; });
  if (push->totals[kPush] > 0 && last > 0) {
    chosen[(2 * gaps * (push - all.begin()) + last) / (2 * last)] = *push;
  }
  return chosen;
}

void draw_row(Canvas& canvas, int top, const ShownEpisode& episode) {
  const Colour ink(0.2, 0.22, 0.26);
  const int line = top + (kCaption - kFontSize) / 2;
  const std::string clip = std::filesystem::path(episode.clip).filename().string();
  int end = draw_text(canvas, 8, line,
                      fmt::format("episode {}: {}", episode.index, clip.substr(0, 60)), ink);
  if (episode.error >= 0) {
    end = draw_text(canvas, end, line, fmt::format(", {:.0f} mm", 1000 * episode.error), ink);
  }
  draw_text(canvas, end, line,
            episode.status == kernel::Status::kWhole ? "" : "  " + status_name(episode.status),
            kArrowColours[kPush]);
  if (episode.frames.empty()) {
    return;
  }

  const double span = span_to_show(episode);
  draw_strip(canvas, top + kCaption, kSide, episode, choose_frames(episode, span), span);
}

}  // namespace

void draw_strip(Canvas& canvas, int top, int side, const ShownEpisode& episode,
                const std::vector<ShownFrame>& frames, double span) {
  const std::vector<Camera> cameras = cameras_for(episode.ragdoll, frames, span);
  parallel_for(frames.size(), [&](int i) {
    const int left = i * (side + kStripGap);
    draw_frame(canvas, left, top, side, episode, frames[i], cameras[i]);
    draw_text(canvas, left + 6, top + 6, fmt::format("{:.1f} s", frames[i].time), kFaintInk);
  });
}

std::string make_sheet(const Dataset& data, const std::vector<std::int64_t>& chosen) {
  Canvas canvas(kColumns * (kSide + kStripGap) - kStripGap,
                static_cast<int>(chosen.size()) * kRowHeight, Colour::Ones());
  for (int row = 0; row < std::ssize(chosen); ++row) {
    draw_row(canvas, row * kRowHeight, show_episodes(data, {chosen[row]}, 30, INT32_MAX)[0]);
  }
  draw_legend(canvas, canvas.width - kLegendWidth, (kCaption - kFontSize) / 2);
  return to_png(canvas.pixels, canvas.width, canvas.height);
}

}  // namespace tumble
