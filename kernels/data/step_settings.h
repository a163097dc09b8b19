// What a job asks of the step. These settings are the same for every character of a batch.
#pragma once

#include <cstdint>

#include "kernels/math/real.h"

namespace tumble::kernel {

/// How a character is moved: with no motor, with some, and with every body keyframed.
enum class Drive : std::uint8_t { kUnpowered, kPowered, kKeyframed };

/// Each flag turns on stages of the step, so that a run pays only for what it uses.
struct Features {
  bool reference = false;  // the clip is read into the targets
  bool actions = false;    // the motors follow `Batch::actions` instead of the clip
  bool torques = false;    // some actions are torques
  bool clip_at_frames =
      false;                  // only a frame's end needs the clip, since every joint has an action
  bool reflexes = false;      // reflexes take over the motors in a fall
  bool controller = false;    // the rigid-body controller
  bool feed_forward = false;  // the controller uses the clip's accelerations
  bool body_forces = false;   // damping and gravity scale
  bool pushes = false;
  bool given_forces = false;  // `Batch::forces` act, and count as pushes

  bool pins = false;  // keyframed bodies among simulated ones, and locks
  bool restitution = false;
  bool surfaces = false;       // each contact has a friction and a compliance of its own
  bool slope = false;          // with `surfaces`, the ground may be other than level
  bool limp_friction = false;  // some character is limp in this frame
  bool loads = false;          // passive and self-contact loads are summed
};

struct StepSettings {
  Drive drive = Drive::kUnpowered;
  float step_rate = 240;
  int steps_per_frame = 8;
  int max_iterations = 8;
  bool self_collision = true;
  bool joint_limits = true;
  Features features = {};
  int frames_per_period = 1;  // from one choice of a policy's controls to the next
  bool adaptive = false;      // limp characters take fewer steps, and sleep
  float limp_friction = 1;

  TUMBLE_INLINE float fps() const { return step_rate / static_cast<float>(steps_per_frame); }
};

}  // namespace tumble::kernel
