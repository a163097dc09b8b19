#include "host/model/scene.h"

#include "kernels/physics/obstacles.h"

namespace tumble {

Footing Scene::footing(const Vector& centre, double radius) const {
  Footing nearest{centre.z() - radius - floor};
  for (const Obstacle& obstacle : obstacles) {
    const Shape& shape = obstacle.shape;
    // Most shapes of a large scene are too far away to be the nearest.
    const double reach = nearest.gap + radius + shape.size.lpNorm<1>();
    if ((centre - shape.position).squaredNorm() > reach * reach) {
      continue;
    }
    const Vector own = shape.rotation.conjugate() * (centre - shape.position);
    kernel::ObstacleModel<double> model{};
    model.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    if (shape.type == ShapeType::kBox) {
      model.half = {shape.size.x(), shape.size.y(), shape.size.z()};
    } else {
      model.half.z = shape.size[1];
      model.radius = shape.size[0];
    }
    const auto [distance, way_out] = kernel::separation(model, {own.x(), own.y(), own.z()});
    const Vector normal = shape.rotation * Vector(way_out.x, way_out.y, way_out.z);
    if (normal.z() > kernel::kSupportNormal && distance - radius < nearest.gap) {
      nearest = {distance - radius, normal};
    }
  }
  return nearest;
}

Footing Scene::footing(const FloorPoint& point, const Pose& pose) const {
  const Placement& body = pose[point.body];
  return footing(body.position + body.rotation * point.centre, point.radius + point.standoff);
}

}  // namespace tumble
