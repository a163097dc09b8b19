// Estimates how the floor must have pushed on a moving body, from the motion alone.
//
// Inverse dynamics gives the total force and moment. They are shared among the points that are low
// and slow, within friction, by least squares over the whole clip. With both feet down many shares
// would do, so it prefers what people do: loads that change smoothly, and that point from each foot
// toward the trunk. docs/unassisted.md has the method.
#pragma once

#include <vector>

#include "host/model/scene.h"
#include "host/motion/trajectory.h"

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

/// A capture's floor is uneven, so its height is a running mean over about this many seconds.
inline constexpr double kFloorTime = 0.25;

/// At each key, the height at which whatever carries the body touches down, from its surface.
std::vector<double> floor_heights(const Ragdoll& ragdoll, const Trajectory& motion,
                                  const Scene& scene);

GroundLoads estimate_ground_loads(const Ragdoll& ragdoll, const Trajectory& motion,
                                  const Scene& scene = {});

}  // namespace tumble
