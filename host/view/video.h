// A video of one episode, or of several in a grid. The user's ffmpeg encodes it.
#pragma once

#include "host/core/threads.h"
#include "host/dataset/dataset.h"

namespace tumble {

inline constexpr std::int64_t kVideoEpisodes = 9;

struct VideoRequest {
  std::string path;  // ends in .mp4 or .gif
  bool overwrite = false;
  int width = 0;  // in pixels; 0 to choose
};

bool is_video(const std::string& path);

/// Throws InputError if there is no ffmpeg.
void write_video(const Dataset& data, const std::vector<std::int64_t>& chosen,
                 const VideoRequest& request, const Warn& warn);

}  // namespace tumble
