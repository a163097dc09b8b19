// Where a person's feet, hands, seat, back and knees stay still, whatever may be under them.
#pragma once

#include "host/analysis/sampled_motion.h"

namespace tumble {

/// A span in which a part of the body stays still.
struct StaticContact {
  /// In the order in which they are asked to explain a motion. A foot that is far from level is on
  /// its toes.
  enum Part { kFoot, kSeat, kBack, kKnee, kHand, kToes };

  Part part;
  int body;
  int first, end;              // samples
  std::vector<Vector> points;  // under the part, with the lowest first

  const Vector& place() const { return points[0]; }
  const char* part_name() const {
    return std::array{"foot", "seat", "back", "knee", "hand", "foot"}[part];
  }
};

/// Those of a humanoid's motion, in the order of their starts.
std::vector<StaticContact> find_static_contacts(const SampledMotion& motion);

}  // namespace tumble
