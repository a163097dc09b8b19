// The seam between the host and a launcher: plain data, in the memory of whoever steps it.
#pragma once

#include <cstdint>

#include "kernels/data/topology.h"
#include "kernels/math/real.h"

namespace tumble::kernel {

/// Each is a variant of the step, so that a run pays only for what it uses.
enum class Drive : std::uint8_t { kUnpowered, kPowered, kKeyframed };

struct StepSettings {
  Drive drive = Drive::kUnpowered;
  float step_rate = 240;
  int steps_per_frame = 8;
  int passes = 8;
  bool self_collision = true;
  bool joint_limits = true;
};

/// The frame arrays that the step can fill.
enum Output : int {
  kBodyPos,
  kBodyQuat,
  kBodyVel,
  kBodyAngVel,
  kMotorTorque,
  kGroundForce,
  kGroundTorque,
  kAssistForce,
  kAssistTorque,
  kOutputCount
};

/// Floats per body and frame.
TUMBLE_INLINE constexpr int output_width(int output) { return output == kBodyQuat ? 4 : 3; }

/// A reference is a row for each step: the root's position and velocity, then each body's world
/// quaternion. It begins `kReferenceLead` rows before the end of the first step, which gives the
/// velocities at the start.
TUMBLE_INLINE constexpr int reference_width(int bodies) { return 6 + 4 * bodies; }
inline constexpr int kReferenceLead = 2;

struct EpisodePlan {
  std::int64_t reference = 0;  // offset into `Batch::references`, in floats
  std::int64_t first_row = 0;  // in the outputs
  int frames = 0;
};

/// The values are those of the dataset's `status`.
enum class Status : std::int32_t { kWhole = 0, kDiverged = 1, kLost = 2 };

struct EpisodeResult {
  int frames = 0;  // the good ones, which were stored
  Status status = Status::kWhole;
  // Sums over the good frames.
  float error = 0;         // mean distance of the bodies from the reference, m
  float assist_lift = 0;   // net upward assistance, in body weights
  float assist_force = 0;  // its magnitudes added over the bodies, in body weights
};

struct Batch {
  const Topology* rig = nullptr;
  StepSettings settings;
  int episodes = 0;
  const float* records = nullptr;  // [episode][tile_size(rig).record]
  const EpisodePlan* plans = nullptr;
  const float* references = nullptr;  // unused by unpowered batches
  float* outputs[kOutputCount] = {};  // [row][body][width]; null where not wanted
  EpisodeResult* results = nullptr;
};

}  // namespace tumble::kernel
