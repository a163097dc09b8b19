// What all the characters of a batch share. The step branches on this, and selects on the rest.
#pragma once

#include <cstdint>

#include "kernels/math/real.h"

namespace tumble::kernel {

inline constexpr int kMaxBodies = 64;
inline constexpr int kMaxShapes = 128;
inline constexpr int kMaxPoints = 8 * kMaxShapes;
inline constexpr int kMaxPairs = kMaxShapes * (kMaxShapes - 1) / 2;

inline constexpr int kMaxSensors = 128;

/// To the step, a fixed joint is a hinge that cannot turn.
enum class Joint : std::uint8_t { kFree, kBall, kHinge, kFixed };

TUMBLE_INLINE constexpr bool has_axis(Joint joint) { return joint >= Joint::kHinge; }

/// Two shapes that may touch.
struct ShapePair {
  std::uint8_t first, second;
};

/// Body 0 is the free root, and parents come before their children.
struct Topology {
  int bodies = 0;
  int shapes = 0;
  int pairs = 0;
  int sensors = 0;
  int parent[kMaxBodies] = {};
  Joint joint[kMaxBodies] = {};
  bool is_trunk[kMaxBodies] = {};
  bool is_end[kMaxBodies] = {};  // it has no child
  /// The bodies level by level. Neighbours in this order rarely wait for each other's results.
  int by_level[kMaxBodies] = {};
  /// Body b meets the floor at the points first_point[b] to first_point[b + 1].
  int first_point[kMaxBodies + 1] = {};
  /// Whether a point and the next are opposite corners of a box, of which only the lower can touch.
  bool is_diagonal[kMaxPoints] = {};
  int shape_body[kMaxShapes] = {};
  int sensor_body[kMaxSensors] = {};
  ShapePair pair[kMaxPairs] = {};
};

}  // namespace tumble::kernel
