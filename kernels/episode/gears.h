// Adaptive stepping. A limp character takes fewer steps in a frame as it slows, so that its bodies
// move about as far in a step as they do at kFullSpeed with all the steps. At rest it sleeps.
//
// A character's gear follows from its own state and events alone, so its bits do not depend on its
// neighbours or on the device.
#pragma once

#include "kernels/data/batch.h"
#include "kernels/episode/reflexes.h"
#include "kernels/episode/sleep.h"

namespace tumble::kernel {

/// In m/s: the speed that needs all of a frame's steps. At 240 Hz that is 13 mm in a step. A fall's
/// first impact is faster.
inline constexpr float kFullSpeed = 3.2F;
/// In m: a body's angular velocity counts as the speed of a point this far from the axis.
inline constexpr float kAngularSpeedRadius = 0.15F;
/// A gear is kept up to this multiple of the speed at which it is entered.
inline constexpr float kGearOverlap = 1.5F;
/// In s. A limb can start to fall within a longer frame, so the predicted speed adds what gravity
/// gives in the extra time.
inline constexpr float kSafeFrameTime = 0.034F;
/// The steps at the full rate that come before an event, in which the targets are read again.
inline constexpr int kStepsBeforeEvent = 3;

template <class R>
struct Activity {
  R drive;      // positive if anything acts but gravity, contacts and relaxed reflexes
  R speed;      // of the fastest body
  R drift;      // of the centre of mass
  R in_flight;  // 1 in flight, or if nothing has borne the character in this frame; else 0
};

template <class R>
TUMBLE_STAGE Activity<R> measure_activity(const Character<R>& c, const Features& uses) {
  struct Largest {
    R squared_speed, muscle, outside, load;
  };
  const auto gains = [](const ControllerGains<R>& half) -> R {
    return half.stiffness + half.damping + abs(half.local_gain) + abs(half.parent_gain);
  };
  const Largest all = largest<R, Largest>(c.count.bodies, [&](int b) {
    const BodyState<R>& body = c.body[b];
    const BodyDrive<R>& drive = c.drive[b];
    const Vec3<R> velocity = com_velocity(body);
    const Vec3<R> rim_velocity = body.angular_velocity * R(kAngularSpeedRadius);
    return Largest{add_dot(dot(velocity, velocity), rim_velocity, rim_velocity),
                   drive.kp + drive.kd + drive.judged,
                   gains(drive.controller.linear) + gains(drive.controller.angular) +
                       drive.keyframed + drive.push.count,
                   ground_load(c, b)};
  });
  const R alarm = uses.reflexes && c.rig->is_human ? c.reflex->alarm : R(0);
  const R muscle = select(c.reflex->ease < R(1), all.muscle + alarm, R(0));
  Vec3<R> momentum = c.invariants->momentum;
  momentum.z = momentum.z * (uses.surfaces ? kSinkingWeight : 1);
  return {muscle + all.outside, sqrt(all.squared_speed), length(momentum) / c.world->mass,
          select(all.load > R(0), c.invariants->in_flight, R(1))};
}

/// Positive where a user gives a force or a torque, which keeps a character awake.
template <class R>
TUMBLE_STAGE R measure_given(const Character<R>& c, const Features& uses) {
  return largest<R>(c.count.bodies, [&](int b) -> R {
    R given = uses.torques && b > 0 ? c.given_torque[b].axes : R(0);
    if (uses.given_forces) {
      const auto& [torque, force] = c.given[b];
      given = add_dot(add_dot(given, torque, torque), force, force);
    }
    return given;
  });
}

/// The lowest gear in which a character at `speed` moves no further in a step than it would at
/// kFullSpeed with all the steps.
TUMBLE_INLINE int gear_for(float speed, int steps_per_frame) {
  int gear = kCreeping;
  while (gear > kFast &&
         (speed * 8 > kFullSpeed * static_cast<float>(eighths(gear)) ||
          steps_in_gear(gear, steps_per_frame) == steps_in_gear(gear - 1, steps_per_frame))) {
    --gear;
  }
  return gear;
}

/// Whether an event falls in the coming frame, or just after it.
TUMBLE_INLINE bool is_event_due(const Batch& batch, const EpisodeSpec& spec,
                                const EpisodeResult& result) {
  const std::int64_t next = spec.first_interval + result.intervals_done;
  const std::int64_t end = (std::int64_t{result.clock} + 1) * batch.settings.steps_per_frame;
  return next < spec.end_interval && batch.intervals[next].first < end + kStepsBeforeEvent;
}

/// Chooses a lane's gear for the coming frame.
template <class R>
TUMBLE_INLINE void shift_gear(const Activity<R>& activity, int lane, bool is_event_due,
                              const StepSettings& settings, GearState& gear_state) {
  const float speed = get_lane(activity.speed, lane);
  if (is_event_due || get_lane(activity.drive, lane) > 0) {
    gear_state = {};
    return;
  }
  if (gear_state.gear == kAsleep) {
    gear_state.still_frames += gear_state.still_frames < kSettlingFrames ? 1 : 0;
    return;
  }
  if (!settings.adaptive || get_lane(activity.in_flight, lane) > 0) {
    gear_state = {.gear = kFast, .speed = speed};
    return;
  }
  // A body that gains speed is expected to gain as much again.
  const float free_fall_gain = max(1 / settings.fps() - kSafeFrameTime, 0.0F) * kStandardGravity;
  const float predicted = speed + max(speed - gear_state.speed, 0.0F) + free_fall_gain;
  const int lowest = gear_for(predicted, settings.steps_per_frame);
  if (lowest > gear_state.gear ||
      gear_for(predicted / kGearOverlap, settings.steps_per_frame) < gear_state.gear) {
    gear_state.gear = lowest;
  }
  gear_state.speed = speed;

  const bool is_still = speed < kSleepSpeed && get_lane(activity.drift, lane) < kSleepDrift;
  const bool is_gaining = speed > max(gear_state.still_speed, kToppleSpeed);
  gear_state.still_frames = !is_still ? 0 : is_gaining ? 1 : gear_state.still_frames + 1;
  gear_state.still_speed = gear_state.still_frames == 1 ? speed : gear_state.still_speed;
  if (gear_state.still_frames > 1 &&
      static_cast<float>(gear_state.still_frames) >= kSleepTime * settings.fps()) {
    gear_state = {.gear = kAsleep};
  }
}

TUMBLE_INLINE void count_saved_steps(const StepSettings& settings, EpisodeResult& result) {
  const int all = settings.steps_per_frame;
  if (result.status == Status::kWhole && result.steps_saved < INT32_MAX - all) {
    result.steps_saved += all - steps_in_gear(result.gear_state.gear, all);
  }
}

}  // namespace tumble::kernel
