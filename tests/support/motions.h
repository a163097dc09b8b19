// Clips and motions whose right analysis is known.
#pragma once

#include "host/core/files.h"
#include "host/fit/fit.h"
#include "host/import/bvh/bvh.h"
#include "tests/support/helpers.h"

namespace tumble::test {

inline Clip walk_clip() { return parse_bvh(read_file(kWalk, kMaxClipBytes), kWalk); }

inline Fit fit_walk(const FitOptions& options = {}) { return fit_clip(walk_clip(), options); }

/// The humanoid in its T-pose with its soles on the floor, and its root moved by path(time).
template <class Path>
Trajectory rigid_motion(const Ragdoll& human, const Path& path) {
  const std::vector<Rotation> local(16, Rotation::Identity());
  const double height = -lowest_point(human, pose_bodies(human, Vector::Zero(), local));
  Trajectory motion(16, 0.01);
  for (int key = 0; key <= 100; ++key) {
    motion.add_key(Vector(0, 0, height) + path(0.01 * key), local);
  }
  return motion;
}

/// The same motion, with its root moved by path(time).
template <class Path>
Trajectory moved(Trajectory motion, const Path& path) {
  for (int key = 0; key < motion.keys(); ++key) {
    motion.translate(key, path(key * motion.frame_time()));
  }
  return motion;
}

}  // namespace tumble::test
