// The seam between the host and a launcher: plain data, in the memory of whoever steps it.
#pragma once

#include <cstdint>

#include "kernels/data/outputs.h"

namespace tumble::kernel {

/// How a character is moved: with no motor, with some, and with every body keyframed.
enum class Drive : std::uint8_t { kUnpowered, kPowered, kKeyframed };

/// Each turns on stages of its own, so that a run pays only for what it uses.
struct Features {
  bool reference = false;     // the clip is read into the targets
  bool actions = false;       // the motors take `Batch::actions` in its place
  bool controller = false;    // the rigid-body controller
  bool feed_forward = false;  // it is given the clip's accelerations
  bool body_forces = false;   // damping and gravity scale
  bool pushes = false;
  bool given_forces = false;  // `Batch::forces` act, and count as pushes

  bool pins = false;  // keyframed bodies among simulated ones, and locks
  bool restitution = false;
  bool surfaces = false;  // each contact has a normal, a friction and a compliance of its own
  bool loads = false;     // passive and self-contact loads are summed
};

struct StepSettings {
  Drive drive = Drive::kUnpowered;
  float step_rate = 240;
  int steps_per_frame = 8;
  int max_iterations = 8;
  bool self_collision = true;
  bool joint_limits = true;
  Features features = {};
};

/// A reference is a clip's keys, each a row of fours: the root's position, its move to the next
/// key, and each body's quaternion (w x y z) in its parent's frame.
TUMBLE_INLINE constexpr int reference_width(int bodies) { return 4 * (2 + bodies); }

/// Actions are a row for each frame: each body's quaternion, a spare number, and its angular
/// velocity. Given forces are as wide: a spare number and the torque, and another and the force.
TUMBLE_INLINE constexpr int action_width(int bodies) { return 8 * bodies; }

/// Where an episode stands in its reference. Places count in keys, and are at least 1.
struct ReferenceSpan {
  std::int64_t offset = 0;  // of key 0 in `Batch::references`, which holds only those in use
  double start = 0;         // the place at the episode's start
  double per_step = 0;
  double last = 0;  // the place where it stays from then on; two more keys follow
};

/// One number of a character's record, as the step `first` + i sets it: `from` + i·`slope`.
struct Change {
  std::int32_t slot;
  float from, slope;
};

/// Some steps, and the changes that each of them makes.
struct Stretch {
  std::int64_t first, end;
  std::int64_t first_change, end_change;  // in `Batch::changes`
};

struct EpisodePlan {
  ReferenceSpan reference;
  std::int64_t first_row = 0;                       // in the outputs
  std::int64_t first_stretch = 0, end_stretch = 0;  // in `Batch::stretches`, in order of time
  std::uint64_t noise_key = 0;
  int frames = 0;
  int fall_frame = 0;  // from which an impact counts
};

/// The values are those of the dataset's `status`.
enum class Status : std::int32_t { kWhole = 0, kDiverged = 1, kLost = 2 };

struct EpisodeResult {
  int frames = 0;  // the good ones, which were stored
  Status status = Status::kWhole;
  int impact_frame = -1;  // the first in which the floor met the trunk
  int moving_frames = 0;  // up to the last in which it was not at rest
  int stretches_done = 0;
  int clock = 0;  // the frames that it has been stepped for, good or not

  int judged_frames = 0;  // in which it was meant to follow its clip
  float error = 0;        // the sum over those of the bodies' mean distance from the reference, m

  // The worst at any step of the good frames.
  float floor_depth = 0;      // m
  float limit_overshoot = 0;  // rad

  // Sums over the good frames, in body weights.
  float assist_lift = 0;   // net upward assistance
  float assist_force = 0;  // its magnitudes added over the bodies
};

TUMBLE_INLINE bool is_under_way(const EpisodePlan& plan, const EpisodeResult& result) {
  return result.status == Status::kWhole && result.frames < plan.frames;
}

struct Batch {
  const Topology* rig = nullptr;
  StepSettings settings;
  int episodes = 0;
  const float* records = nullptr;  // [episode][tile_size(rig).record]
  const EpisodePlan* plans = nullptr;
  const float* references = nullptr;
  const Stretch* stretches = nullptr;  // null if nothing changes
  const Change* changes = nullptr;
  const float* actions = nullptr;     // in the rows of the outputs, and one to spare
  float* outputs[kOutputCount] = {};  // [row][item][width]; null where not wanted
  EpisodeResult* results = nullptr;
  /// Whether an episode has one row, which each frame replaces. A joint whose action is all zeros
  /// then follows the clip.
  bool in_place = false;
  const float* forces = nullptr;  // in those rows; at the centres of mass, in world axes
};

}  // namespace tumble::kernel
