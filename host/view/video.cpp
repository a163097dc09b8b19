#include "host/view/video.h"

#include <fmt/format.h>

#include <future>

#include "host/core/child.h"
#include "host/core/error.h"
#include "host/core/files.h"
#include "host/motion/smoothing.h"
#include "host/view/framing.h"
#include "host/view/lettering.h"

namespace tumble {
namespace {

struct VideoFormat {
  double rate;  // frames a second, at most about
  int max_seconds;
  std::vector<std::string> options;  // ffmpeg's
};

bool ffmpeg_has_x264() {
  return run_child({"ffmpeg", "-loglevel", "error", "-encoders"}, "").printed.find(" libx264 ") !=
         std::string::npos;
}

/// ffmpeg holds all of a GIF's frames until it has chosen their palette, so a GIF must be short.
VideoFormat video_format(const std::string& path) {
  if (extension(path) == ".gif") {
    return {15,
            30,
            {"-vf",
             "split[a][b];[a]palettegen=max_colors=128[palette];[b][palette]paletteuse=dither=none",
             "-f", "gif"}};
  }
  // These settings give x264's usual quality in half its usual time. Other encoders lack them.
  std::vector<std::string> options =
      ffmpeg_has_x264()
          ? std::vector<std::string>{"-c:v", "libx264", "-preset", "veryfast", "-crf", "20"}
          : std::vector<std::string>{"-q:v", "3"};
  options.insert(options.end(), {"-pix_fmt", "yuv420p", "-movflags", "+faststart", "-f", "mp4"});
  return {30, 600, options};
}

// In pixels.
constexpr int kUsualWidth = 960, kLargestCell = 480, kSmallestCell = 32, kCaptionedCell = 150;
constexpr int kLegendHeight = 24;
constexpr double kCameraSmoothing = 0.3;  // s
constexpr std::size_t kFramesAtOnce = 8;

struct Shot {
  ShownEpisode episode;
  std::vector<Camera> cameras = {};
};

Shot frame_shot(ShownEpisode episode, double rate) {
  Shot shot{std::move(episode)};
  const std::vector<ShownFrame>& frames = shot.episode.frames;
  if (frames.empty()) {
    return shot;
  }
  // The camera lags its character, so a video shows this multiple of a still picture's width.
  constexpr double kVideoSpan = 1.15;
  shot.cameras = cameras_for(shot.episode.ragdoll, frames, kVideoSpan * span_to_show(shot.episode));
  // Steady travel is taken out before smoothing, which would otherwise fall short at both ends.
  const Vector mean_velocity =
      (shot.cameras.back().target - shot.cameras[0].target) / static_cast<double>(frames.size());
  std::vector<Vector> targets;
  targets.reserve(shot.cameras.size());
  for (const Camera& camera : shot.cameras) {
    targets.emplace_back(camera.target - mean_velocity * static_cast<double>(targets.size()));
  }
  targets = smoothed(targets, kCameraSmoothing * rate);
  for (std::size_t f = 0; f < frames.size(); ++f) {
    const Vector own = shot.cameras[f].target;
    const Vector lag = targets[f] + mean_velocity * static_cast<double>(f) - own;
    // A fast start or stop must not take the character out of the picture.
    constexpr double kMaxLag = 0.15;  // of the picture's width
    const double room = kMaxLag * shot.cameras[f].span;
    shot.cameras[f].target = own + lag * room / std::hypot(room, lag.norm());
  }
  return shot;
}

class Grid {
 public:
  Grid(std::vector<Shot> shots, int width) : shots_(std::move(shots)) {
    const int count = static_cast<int>(shots_.size());
    columns_ = count <= 3 ? count : static_cast<int>(std::ceil(std::sqrt(count)));
    rows_ = (count + columns_ - 1) / columns_;
    side_ = width > 0 ? width / columns_ : std::min(kUsualWidth / columns_, kLargestCell);
    side_ = std::max(side_ / 2 * 2, kSmallestCell);  // players need even sizes
    last_cells_.assign(count, Canvas(side_, side_, Colour::Ones()));
    parallel_for(count, [&](std::size_t i) {
      last_cells_[i] = draw_cell(shots_[i], shots_[i].cameras.size());
    });
  }

  int width() const { return columns_ * side_; }
  int height() const { return rows_ * side_ + kLegendHeight; }

  std::size_t frames() const {
    std::size_t longest = 0;
    for (const Shot& shot : shots_) {
      longest = std::max(longest, shot.cameras.size());
    }
    return longest;
  }

  /// The pixels of a few frames from `first` on, and none after the last.
  std::string draw_from(std::size_t first) const {
    const std::size_t bytes = std::size_t{3} * width() * height();
    const std::size_t count = std::min(kFramesAtOnce, frames() - std::min(first, frames()));
    std::string pixels(count * bytes, '\0');
    parallel_for(count, [&](std::size_t i) {
      std::ranges::copy(draw(first + i).pixels, &pixels[i * bytes]);
    });
    return pixels;
  }

 private:
  Canvas draw(std::size_t frame) const {
    Canvas canvas(width(), height(), Colour::Ones());
    for (int i = 0; i < std::ssize(shots_); ++i) {
      const int left = i % columns_ * side_, top = i / columns_ * side_;
      if (frame + 1 < shots_[i].cameras.size()) {
        canvas.paste(draw_cell(shots_[i], frame), left, top);
      } else {
        canvas.paste(last_cells_[i], left, top);
      }
    }
    draw_legend(canvas, 8, rows_ * side_ + (kLegendHeight - kFontSize) / 2);
    return canvas;
  }

  Canvas draw_cell(const Shot& shot, std::size_t frame) const {
    const ShownEpisode& episode = shot.episode;
    Canvas cell(side_, side_, Colour::Ones());
    std::string caption = fmt::format("episode {}", episode.index);
    if (!episode.frames.empty()) {
      const std::size_t shown = std::min(frame, episode.frames.size() - 1);
      draw_frame(cell, 1, 1, side_ - 2, episode, episode.frames[shown], shot.cameras[shown]);
      caption += fmt::format(", {:.1f} s", episode.frames[shown].time);
    }
    draw_text(cell, 8, 6, side_ < kCaptionedCell ? std::to_string(episode.index) : caption,
              kFaintInk);
    if (frame + 1 >= episode.frames.size() && episode.status != kernel::Status::kWhole) {
      draw_text(cell, 8, 10 + kFontSize, status_name(episode.status), kArrowColours[kPush]);
    }
    return cell;
  }

  std::vector<Shot> shots_;
  int columns_, rows_, side_;
  std::vector<Canvas> last_cells_;  // which episodes keep once they have ended
};

}  // namespace

bool is_video(const std::string& path) {
  return extension(path) == ".mp4" || extension(path) == ".gif";
}

void write_video(const Dataset& data, const std::vector<std::int64_t>& chosen,
                 const VideoRequest& request, const Warn& warn) {
  require_program(
      "ffmpeg",
      "a video needs it, so install it, as with `apt install ffmpeg`, or write .html or "
      ".png instead");
  const VideoFormat format = video_format(request.path);
  const double fps = StoredEpisode(data, chosen[0]).fps();
  const double rate = fps / thinning_stride(fps, format.rate);
  std::vector<Shot> shots;
  for (const std::int64_t index : chosen) {
    const auto max_poses = std::llround(format.max_seconds * rate) *
                           std::ssize(StoredEpisode(data, index).ragdoll().bodies);
    const ShownEpisode& shown =
        shots
            .emplace_back(frame_shot(show_episodes(data, {index}, format.rate, max_poses)[0], rate))
            .episode;
    if (shown.seconds > format.max_seconds + 1 / rate) {
      warn(fmt::format("{}: it holds {} s at most, so episode {} is shown from {:.1f} to {:.1f} s",
                       request.path, format.max_seconds, index, shown.frames[0].time,
                       shown.frames.back().time));
    }
  }
  const Grid grid(std::move(shots), request.width);
  if (grid.frames() == 0) {
    throw InputError("{}: there is no frame to show; choose another episode", request.path);
  }

  make_folder(std::filesystem::absolute(request.path).parent_path());
  PendingFile file(request.path, request.overwrite);
  // Without -xerror, ffmpeg can fail to write the file's end and still report success.
  std::vector<std::string> words{"ffmpeg", "-loglevel", "error", "-xerror", "-y", "-f", "rawvideo"};
  words.insert(words.end(), {"-pixel_format", "rgb24", "-video_size",
                             fmt::format("{}x{}", grid.width(), grid.height()), "-framerate",
                             fmt::format("{:.6f}", rate), "-i", "pipe:0"});
  words.insert(words.end(), format.options.begin(), format.options.end());
  // The prefix keeps a name from being taken for an option or a URL.
  words.push_back("file:" + file.path().string());
  // The next frames are drawn while ffmpeg takes these.
  std::size_t first = 0;
  const auto draw_ahead = [&] {
    return std::async(&Grid::draw_from, &grid, std::exchange(first, first + kFramesAtOnce));
  };
  std::future<std::string> next = draw_ahead();
  feed_program(words, [&] {
    std::string pixels = next.get();
    next = draw_ahead();
    return pixels;
  });
  file.publish();
}

}  // namespace tumble
