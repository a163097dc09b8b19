// The one detector of contacts. A point is planted if it is near its surface and stays still.
//
// Some questions can use only one of those cues. Where the surface is unknown, as when supports are
// inferred, there is only `stillness`. Where sliding is what is measured, there is only the height.
#pragma once

#include "host/analysis/floor.h"

namespace tumble {

/// From 1 for a point that stays in its place, to 0 for one that moves. `travel` is the root's
/// speed.
inline double stillness(double speed, double travel) {
  return thresholds::planted_speed(travel)(speed);
}

/// A point that may be planted.
struct Contact {
  int point;        // an index into `SampledMotion::points`
  Vector place;     // on the floor's profile, under the point
  Vector normal;    // the surface's
  double surface;   // the height of the floor or support itself
  double height;    // of the point, above the profile
  double touching;  // from 0 to 1
  /// From 0 to 1. It is nonzero only for the lowest points of a limb's last body.
  double hovering;

  double belief() const { return std::max(touching, thresholds::kHoveringBelief * hovering); }
};

class ContactDetector {
 public:
  /// Both must outlive it.
  ContactDetector(const SampledMotion& motion, const Scene& scene);

  /// The contacts at a sample, in the order of their points.
  std::vector<Contact> at(int sample) const;
  /// The `floor_profile` that they are measured from.
  const std::vector<double>& floor() const { return floor_; }

 private:
  const SampledMotion& motion_;
  const Scene& scene_;
  std::vector<double> floor_;
  std::vector<bool> is_end_;  // for each body, whether it has no child
};

/// For each of a ragdoll's floor points, how far it may be from the real body's surface.
std::vector<double> shape_slack(const Ragdoll& ragdoll, bool is_humanoid);

}  // namespace tumble
