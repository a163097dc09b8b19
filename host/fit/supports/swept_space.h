// The space that a motion passes through, and what of it lies in the way of a support.
#pragma once

#include "host/analysis/static_contacts.h"
#include "host/fit/supports/box_tree.h"

namespace tumble::supports {

using Part = StaticContact::Part;
using enum StaticContact::Part;

/// In Hz, at which a motion is sampled to find its supports.
inline constexpr double kRate = thresholds::kCoarseRate;

using Rectangle = Eigen::AlignedBox2d;

struct Sphere {
  Vector centre;
  double radius;
  bool is_hand;
  bool is_sweeping;  // whether it moves fast enough to catch on a surface that it grazes
};

/// Spheres that can be searched by place. That is quick if each is near the one before.
class SphereSet {
 public:
  explicit SphereSet(std::vector<Sphere> spheres);

  /// The spheres, in the frame of `top`, that dip under it by over `depth`, within `reach` of an
  /// outline.
  std::vector<Sphere> near(const Placement& top, const Rectangle& outline, double reach,
                           double depth) const;

  /// Whether, seen from above, all leave a gap to the outline. A negative gap allows an overlap.
  bool is_clear(const Rectangle& outline, double gap) const;

  /// How many spheres have been looked at, as a measure of work.
  std::size_t spheres_read() const { return spheres_read_; }

 private:
  std::span<const Sphere> run(std::size_t index) const;

  std::vector<Sphere> spheres_;
  BoxTree runs_;  // of consecutive spheres
  mutable std::size_t spheres_read_ = 0;
};

/// Spheres that cover all the space that the body passes through.
SphereSet swept_space(const SampledMotion& samples);

/// A box in the frame of `top` that contains a box of the world, with a little to spare.
Box seen_from(const Placement& top, const Matrix& to_local, const Box& box);

}  // namespace tumble::supports
