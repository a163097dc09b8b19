// Checks at the end of each frame: whether the episode continues, and its fall labels.
#pragma once

#include "kernels/data/batch.h"
#include "kernels/physics/limits.h"
#include "kernels/physics/scene.h"

namespace tumble::kernel {

/// A character has diverged when its bodies' mean speed is not under this, in m/s.
inline constexpr float kDivergedSpeed = 500;
/// A character is at rest while that mean speed is under this, in m/s.
inline constexpr float kRestSpeed = 0.05F;
/// The trunk has landed when the floor or the scene bears it with kImpactForce of the weight. A
/// trunk that lies on a limb bears no such force, so the trunk has also landed if one of its bodies
/// is below kImpactHeight (m) and sinks more slowly than kImpactSinking (m/s).
inline constexpr float kImpactForce = 0.05F;
inline constexpr float kImpactHeight = 0.1F;
inline constexpr float kImpactSinking = 0.1F;
/// A fall that stops with the trunk below this height (m) has been caught, as on hands and knees.
inline constexpr float kArrestHeight = 0.5F;

template <class R>
struct FrameMeasures {
  R speed;  // NaN if anything that would be stored is not finite
  R error;  // negative if no body is meant to follow the clip
  R lost_distance;
  R landed;                        // 1 or 0
  R descent;                       // the root's downward speed
  R arrested;                      // 1 if the trunk is low and the root has stopped sinking, or 0
  R assist_lift, assist_force;     // in body weights
  R floor_depth, limit_overshoot;  // the worst so far
  R alarm = R(0);
};

/// The character's weight, summed over `steps` steps as the tallies' forces are.
template <class R>
TUMBLE_INLINE R summed_weight(const Character<R>& c, const Like<R>& steps) {
  return c.world->mass * (steps * kStandardGravity);
}

/// Each step records the worst depth and overshoot at its start. This adds those at the frame's
/// end, and returns the height of the body's lowest point.
template <class R>
TUMBLE_INLINE R record_worst(const Character<R>& c, int b, const StepSettings& settings) {
  BodyMemory<R>& memory = c.body_memory[b];
  const R height = body_height(c, b);
  memory.floor_depth = max(memory.floor_depth, -height);
  memory.limit_overshoot =
      max(memory.limit_overshoot, joint_overshoot(c, b, settings.drive == Drive::kKeyframed));
  return height;
}

template <class R>
TUMBLE_STAGE FrameMeasures<R> measure_frame(const Character<R>& c, const StepSettings& settings) {
  struct Sums {
    R speed, error, judged, lying, low, trunk_force, assist_lift, assist_force;
  };
  const Sums all = sum<R, Sums>(c.count.bodies, [&](int b) {
    const BodyState<R>& body = c.body[b];
    const BodyTally<R>& tally = c.body_tally[b];
    const Vec3<R> stored = body.pos + body.quat.v + body.angular_velocity + tally.motor +
                           tally.ground.force + tally.ground.torque + tally.assist.force +
                           tally.assist.torque;
    const R speed = madd(stored.x + stored.y + stored.z + body.quat.w, R(0), length(body.vel));
    // A torque alone must leave the sum above zero too.
    const R assistance = madd(length(tally.assist.torque), R(kTiny), length(tally.assist.force));
    Sums terms{speed, R(0), R(0), R(0), R(0), R(0), tally.assist.force.z, assistance};
    const R height = record_worst(c, b, settings);
    if (c.rig->is_trunk[b]) {
      const R clearance = height_above_support(c, b, height);
      const Mask<R> is_low = clearance < c.world->size * kImpactHeight;
      terms.low = one_where<R>(clearance < c.world->size * kArrestHeight);
      terms.lying = one_where<R>(is_low & (body.vel.z > R(-kImpactSinking)));
      terms.trunk_force = tally.ground.force.z;
    }
    if (settings.features.reference) {
      terms.judged = c.drive[b].judged;
      terms.error = length(body.pos - c.target[b].pos) * terms.judged;
    }
    return terms;
  });
  const auto worst =
      largest<R, BodyMemory<R>>(c.count.bodies, [&](int b) { return c.body_memory[b]; });
  const R weight = summed_weight(c, c.tally->steps);
  const Mask<R> is_borne = all.trunk_force > weight * kImpactForce;
  const R descent = -c.body[0].vel.z;
  return {all.speed / R(static_cast<float>(c.count.bodies)),
          select(all.judged > R(0), all.error / max(all.judged, R(1)), R(-1)),
          c.world->lost_distance,
          one_where<R>(is_borne | (all.lying > R(0))),
          descent,
          select(descent < R(kImpactSinking), min(all.low, R(1)), R(0)),
          all.assist_lift / weight,
          all.assist_force / weight,
          worst.floor_depth,
          worst.limit_overshoot};
}

/// A character with reflexes is never lost. It falls instead, and is no longer judged.
template <class R>
TUMBLE_INLINE void raise_alarm(const Character<R>& c, FrameMeasures<R>& measures) {
  measures.alarm = select(measures.error > c.world->alarm_distance, R(1), c.reflex->alarm);
  measures.error = select(measures.alarm > R(0), R(-1), measures.error);
  Team<R>::once([&] { c.reflex->alarm = measures.alarm; });
}

template <class R>
TUMBLE_INLINE void watch_for_impact(const FrameMeasures<R>& measures, int lane,
                                    EpisodeResult& result) {
  if (get_lane(measures.landed, lane) > 0) {
    result.impact_frame = result.frames;
  } else if (const float descent = get_lane(measures.descent, lane);
             descent > result.fastest_descent) {
    result.fastest_descent = descent;
    result.arrest_frame = -1;
  } else if (result.arrest_frame < 0 && get_lane(measures.arrested, lane) > 0) {
    result.arrest_frame = result.frames;
  }
}

/// Ends the episode, or counts the frame as valid.
template <class R>
TUMBLE_INLINE void judge_frame(const FrameMeasures<R>& measures, int lane, const EpisodeSpec& spec,
                               EpisodeResult& result) {
  const float speed = get_lane(measures.speed, lane);
  const float error = get_lane(measures.error, lane);
  if (!(speed < kDivergedSpeed) || error > get_lane(measures.lost_distance, lane)) {
    result.status = speed < kDivergedSpeed ? Status::kLost : Status::kDiverged;
    return;
  }
  if (result.impact_frame < 0 && result.frames >= spec.fall_frame) {
    watch_for_impact(measures, lane, result);
  }
  if (get_lane(measures.alarm, lane) > 0 && result.alarm_frame < 0) {
    result.alarm_frame = result.frames;
  }
  ++result.frames;
  // Adding zero turns −0 into +0.
  result.floor_depth = get_lane(measures.floor_depth, lane) + 0.0F;
  result.limit_overshoot = get_lane(measures.limit_overshoot, lane) + 0.0F;
  if (speed > kRestSpeed) {
    result.moving_frames = result.frames;
  }
  if (error >= 0) {
    ++result.judged_frames;
    result.error += error;
  }
  if (const float force = get_lane(measures.assist_force, lane); force > 0) {
    result.assist_lift += get_lane(measures.assist_lift, lane);
    result.assist_force += force;
  }
}

}  // namespace tumble::kernel
