// Recognises a clip's points by their names.
#pragma once

#include "host/import/points/point_clip.h"
#include "host/motion/smpl.h"

namespace tumble::points {

/// Where a point of the clip lies on the body. Lengths are in metres, for a typical person.
struct Site {
  int point;
  int joint;    // the joint that the offset is from
  int segment;  // the joint that it rotates with: that one, or its parent
  Vector offset, spread;
  double looseness;

  bool is_centre() const { return spread.isZero(); }
  /// The last joint whose rotation moves it; the pelvis for its own centre.
  int carrier() const { return is_centre() ? std::max(smpl::kParents[joint], 0) : segment; }
};

struct SiteSet {
  bool are_markers = false;
  bool is_smpl = false;  // whether they are the joints of SMPL's skeleton
  std::vector<Site> sites;
  std::vector<std::string> warnings = {};
};

/// With `swaps_sides`, each name's left is taken for its right. Throws InputError if too few points
/// are known to place the pelvis and the legs.
SiteSet find_sites(const PointClip& points, const PointNames& renamed, bool swaps_sides);

}  // namespace tumble::points
