// Reads BVH as exporters and editors really save it: docs/clips.md lists what is accepted.
#pragma once

#include <cstdint>
#include <string>

#include "host/motion/clip.h"

namespace tumble {

inline constexpr std::uintmax_t kMaxClipBytes = std::uintmax_t{4} << 30;

/// Throws InputError if the text is what a failed download leaves in place of any clip.
void refuse_stand_in(std::string_view text, const std::string& path);

/// `path` is for messages. A `frame_time` above zero is used whatever the file says. Throws
/// InputError, with the line.
Clip parse_bvh(std::string bytes, const std::string& path, double frame_time = 0);

struct ClipStart {
  /// About how long the whole motion is. Zero if there is no skeleton or too little motion.
  double seconds = 0;
  /// It has no rows if the first cannot be read without the rest.
  Clip clip;
};

/// `head` is this `share` of a file. The length goes by the rows', since "Frames:" is often wrong.
ClipStart parse_bvh_start(std::string head, double share, double frame_time);

}  // namespace tumble
