// The two halves of a BVH file.
#pragma once

#include <vector>

#include "host/import/bvh/bvh_scanner.h"
#include "host/motion/clip.h"

namespace tumble::bvh {

/// A bound on lengths and angles, which keeps their sums and squares finite.
inline constexpr double kLargestValue = 1e12;

/// A column of the motion's rows.
struct Channel {
  enum Kind { kPosition, kRotation, kScale };

  int bone;
  Kind kind;
  int axis;
};

/// Fills in the bones, and stops after the word MOTION.
std::vector<Channel> read_hierarchy(Scanner& scanner, Clip& clip);

/// Fills in the tracks, and the frame time unless the clip has one.
void read_motion(Scanner& scanner, const std::vector<Channel>& channels, Clip& clip);

/// Reads only the frame time, and stops before the first row.
void read_frame_time(Scanner& scanner, Clip& clip);

}  // namespace tumble::bvh
