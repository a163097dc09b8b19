// Estimates how the floor must have pushed on a moving body, from the motion alone.
//
// The force and the moment that the motion needs are shared among the points that are planted,
// within friction, by least squares over the whole clip. With both feet down many shares
// would do, so it prefers what people do: loads that change smoothly, and that point from each foot
// toward the trunk. docs/reference/planner.md has the method.
#pragma once

#include <vector>

#include "host/model/scene.h"

namespace tumble {

struct PointLoad {
  int point;         // an index into `floor_points`
  Vector force;      // in body weights, on Earth
  double level = 0;  // the height of the surface that it comes from
};

struct GroundLoads {
  static constexpr double kInterval = 1.0 / 60;  // s, between keys

  std::vector<std::vector<PointLoad>> keys;

  /// The loads at a time of the motion, interpolated. A point may be listed twice.
  std::vector<PointLoad> at(double time) const;
};

GroundLoads estimate_ground_loads(const Ragdoll& ragdoll, const Trajectory& motion,
                                  const Scene& scene = {});

}  // namespace tumble
