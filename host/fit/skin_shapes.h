// Shapes and masses from points that are spread evenly over a body's skin, in the body's frame. The
// skin need not be closed, and may have several layers.
#pragma once

#include "host/model/ragdoll.h"

namespace tumble::general {

struct Flesh {
  Shape shape;
  double mass;
};

/// The mass is that of what the skin encloses, which may be more or less than the capsule does.
Flesh capsule_in_skin(int body, std::vector<Vector> points, double min_radius);

/// A box along the axes of the world, or one of `bones`, whichever fits tighter. A real trunk
/// flattens where it lies, and so does not roll on and on as a capsule does.
Shape box_in_skin(int body, const std::vector<Vector>& points, const std::vector<Vector>& bones,
                  double min_half_size);

/// Leaves out horns, ears and the like, which lie far from the rest of a body's points.
std::vector<Vector> without_outliers(std::vector<Vector> points);

}  // namespace tumble::general
