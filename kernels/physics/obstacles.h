// The geometry of the scene: where a body's capsule comes nearest to a fixed, rounded box.
#pragma once

#include "kernels/data/model.h"
#include "kernels/math/mat3.h"

namespace tumble::kernel {

/// A surface whose normal has more than this Z is one to stand on, and any other is a wall.
inline constexpr float kSupportNormal = 0.5F;

/// The vector from a box to a point, which is zero inside it. Both are in the box's frame.
template <class R>
TUMBLE_INLINE Vec3<R> outside_box(const Vec3<R>& point, const Vec3<R>& half) {
  return {point.x - clamp<R>(point.x, -half.x, half.x),
          point.y - clamp<R>(point.y, -half.y, half.y),
          point.z - clamp<R>(point.z, -half.z, half.z)};
}

template <class R>
struct Separation {
  R distance;      // negative inside
  Vec3<R> normal;  // in the world
};

/// `point` is in the obstacle's frame. From inside, the way out is through the nearest face.
template <class R>
TUMBLE_INLINE Separation<R> separation(const ObstacleModel<R>& obstacle, const Vec3<R>& point) {
  const Vec3<R> outside = outside_box(point, obstacle.half);
  const R squared = dot(outside, outside);
  const Mask<R> is_inside = squared < R(1e-12F);
  R distance = sqrt(squared + kTiny);
  Vec3<R> normal = outside * (R(1) / distance);
  if (any<R>(is_inside)) {
    const Vec3<R> past = Vec3<R>{abs(point.x), abs(point.y), abs(point.z)} - obstacle.half;
    const auto side = [](const R& x) -> R { return select(x < R(0), R(-1), R(1)); };
    const R sideways = max(past.x, past.y);
    const Vec3<R> wall = select(past.x > past.y, Vec3<R>{side(point.x), R(0), R(0)},
                                Vec3<R>{R(0), side(point.y), R(0)});
    normal = select(is_inside, select(sideways > past.z, wall, Vec3<R>{R(0), R(0), side(point.z)}),
                    normal);
    distance = select(is_inside, max(sideways, past.z), distance);
  }
  return {distance - obstacle.radius, transpose(obstacle.axes) * normal};
}

/// The distance along a segment at which the segment crosses an edge of a box. Newton's method
/// minimises the squared distance to the box, from `start`, an end that overhangs. The iterations
/// are damped, so that they stay near the edge when the segment lies flat on a face. They include
/// the curvature from every side of the box that an iterate has been beyond, or they would
/// oscillate between two faces.
template <class R>
TUMBLE_INLINE R edge_crossing(const Vec3<R>& half, const Vec3<R>& centre, const Vec3<R>& axis,
                              const R& half_length, R start) {
  constexpr float kMinCurvature = 0.25F;
  Vec3<R> beyond = Vec3<R>::zero();
  for (int step = 0; step < 3; ++step) {
    const Vec3<R> outside = outside_box(madd(axis, start, centre), half);
    const auto term = [](const R& out, const R& along, const R& before) -> R {
      return select(abs(out) > R(0), along * along, before);
    };
    beyond = {term(outside.x, axis.x, beyond.x), term(outside.y, axis.y, beyond.y),
              term(outside.z, axis.z, beyond.z)};
    const R curvature = beyond.x + beyond.y + beyond.z;
    start = clamp<R>(start - dot(outside, axis) / max(curvature, R(kMinCurvature)), -half_length,
                     half_length);
  }
  return start;
}

}  // namespace tumble::kernel
