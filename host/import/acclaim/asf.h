// Acclaim's skeleton files (ASF), which say how to read the numbers of a motion file (AMC).
#pragma once

#include "host/import/bvh/bvh_scanner.h"
#include "host/motion/clip.h"
#include "host/motion/geometry.h"

namespace tumble::acclaim {

/// One number on a bone's line of a frame.
struct Freedom {
  enum Kind { kTranslation, kRotation, kLength };
  Kind kind;
  int axis;
};

/// How a bone's numbers move it. They are about the bone's own axes, and rotations apply in order.
struct BoneAxes {
  Rotation axes =
      Rotation::Identity();  // in the rest pose, where every bone's frame is the world's
  std::vector<Freedom> freedoms;
};

struct Skeleton {
  /// A bone's joint is at its parent's tip, and each last bone has an End Site at its own.
  std::vector<Bone> bones;
  std::vector<BoneAxes> axes;  // for each of those
  double radians_per_unit = kDegree;
};

/// Throws InputError.
Skeleton parse_asf(std::string bytes, const std::string& path);

/// The words of the next line that is not blank or a comment. There are none at the end of the
/// file.
std::vector<std::string_view> next_words(bvh::Scanner& scanner);

/// Throws InputError, with the scanner's place, unless the word is a number of a usable size.
double number(const bvh::Scanner& scanner, std::string_view word);

}  // namespace tumble::acclaim
