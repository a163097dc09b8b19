// The course is the motion that a character rejoins after a stumble: its clip, or a standing pose.
#pragma once

#include "host/planner/balance/walker.h"

namespace tumble {

/// A motion with its ground loads, at the fitted ragdoll's size. The motion begins at `start` on
/// the episode's clock, and slows to a stop past its end.
struct Course {
  const Trajectory* motion;
  const GroundLoads* loads;
  double start = 0;
  double size = 1;                // of the character
  Vector shift = Vector::Zero();  // of the whole motion, in true metres

  double end() const { return start + motion->duration(); }
  /// The root's position in true metres, and each body's rotation in its parent's frame.
  Vector place(double time, std::vector<Rotation>& local) const;
  Pose pose(const Ragdoll& ragdoll, double time) const;
  BodyMotion state(const Ragdoll& ragdoll, double time) const;
};

/// A motion and its ground loads, built for one episode.
struct SynthesizedMotion {
  Trajectory motion;
  GroundLoads loads;
};

/// A single relaxed standing pose, with the feet side by side under the hips.
SynthesizedMotion stand_still(const Walker& walker, double size, const Vector& place, double yaw);

/// A moment of the course at which the last recovery step can end, and the course can take over.
struct Junction {
  double time;
  int side;  // of the foot that has just landed, or −1 if both are at rest
  Balance balance;
};

/// Whether both feet are down and still, with the body at rest above them.
bool is_standing(const Walker& walker, const Balance& balance);

/// The junctions between two times of the episode. `swings` are those of the course's motion.
std::vector<Junction> find_junctions(const Walker& walker, const Course& course,
                                     const std::vector<Swing>& swings, double now, double latest);

}  // namespace tumble
