// What a frame says of its episode: whether it goes on, and its labels.
#pragma once

#include "kernels/data/batch.h"
#include "kernels/data/character.h"

namespace tumble::kernel {

/// A character has diverged when its bodies' mean speed is not under this, in m/s.
inline constexpr float kDivergedSpeed = 500;
/// It is at rest while that speed is under this.
inline constexpr float kRestSpeed = 0.05F;
/// Its trunk has landed when the floor bears it with this share of its weight; or, as when it lies
/// on a limb, when a body of it is within a height of the floor and sinks no faster than a speed.
inline constexpr float kImpactForce = 0.05F;
inline constexpr float kImpactHeight = 0.1F;
inline constexpr float kImpactSinking = 0.1F;

template <class R>
struct FrameFigures {
  R speed;  // NaN if anything that would be stored is not finite
  R error;  // negative if no body is meant to follow the clip
  R lost_distance;
  R height;  // of the lowest point

  R landed;                     // 1 or 0
  R assist_lift, assist_force;  // in body weights
};

/// Of the body's lowest point.
template <class R>
TUMBLE_INLINE R body_height(const Character<R>& c, int b) {
  const BodyState<R>& body = c.body[b];
  R lowest(1e30F);
  for (int p = c.rig->first_point[b]; p < c.rig->first_point[b + 1]; ++p) {
    lowest = min(lowest, add_dot(-c.point[p].radius, body.turn.z, c.point[p].centre));
  }
  return body.pos.z + lowest;
}

/// The character's weight, as a frame's sums hold it.
template <class R>
TUMBLE_INLINE R summed_weight(const Character<R>& c, const StepSettings& settings) {
  return c.world->mass * (9.81F * static_cast<float>(settings.steps_per_frame));
}

template <class R>
TUMBLE_STAGE FrameFigures<R> measure_frame(const Character<R>& c, const StepSettings& settings) {
  FrameFigures<R> sum{R(0), R(0), R(0), R(0), R(0), R(0), R(0)};
  R judged(0);
  R trunk_force(0);
  for (int b = 0; b < c.rig->bodies; ++b) {
    const BodyState<R>& body = c.body[b];
    const BodyTally<R>& tally = c.body_tally[b];
    const Vec3<R> all = body.pos + body.quat.v + body.spin + tally.motor + tally.ground.force +
                        tally.ground.torque + tally.assist.force + tally.assist.torque;
    sum.speed = madd(all.x + all.y + all.z + body.quat.w, R(0), sum.speed + length(body.vel));
    sum.assist_lift = sum.assist_lift + tally.assist.force.z;
    sum.assist_force = sum.assist_force + length(tally.assist.force);
    const R height = body_height(c, b);
    sum.height = min(sum.height, height);
    if (c.rig->is_trunk[b]) {
      trunk_force = trunk_force + tally.ground.force.z;
      const Mask<R> is_low = height < c.world->size * kImpactHeight;
      const Mask<R> lies = is_low & (body.vel.z > R(-kImpactSinking));
      sum.landed = select(lies, R(1), sum.landed);
    }
    if (settings.features.reference) {
      sum.error = madd(length(body.pos - c.target[b].pos), c.drive[b].judged, sum.error);
      judged = judged + c.drive[b].judged;
    }
  }
  const R weight = summed_weight(c, settings);
  return {sum.speed / R(static_cast<float>(c.rig->bodies)),
          select(judged > R(0), sum.error / max(judged, R(1)), R(-1)),
          c.world->lost_distance,
          sum.height,
          select(trunk_force > weight * kImpactForce, R(1), sum.landed),
          sum.assist_lift / weight,
          sum.assist_force / weight};
}

/// Ends the episode, or counts the frame. Says whether the frame is good.
template <class R>
TUMBLE_INLINE bool judge_frame(const FrameFigures<R>& figures, int lane, const EpisodePlan& plan,
                               EpisodeResult& result) {
  const float speed = get_lane(figures.speed, lane);
  const float error = get_lane(figures.error, lane);
  if (!(speed < kDivergedSpeed) || error > get_lane(figures.lost_distance, lane)) {
    result.status = speed < kDivergedSpeed ? Status::kLost : Status::kDiverged;
    return false;
  }
  if (result.impact_frame < 0 && result.frames >= plan.fall_frame &&
      get_lane(figures.landed, lane) > 0) {
    result.impact_frame = result.frames;
  }
  ++result.frames;
  result.floor_depth = max(result.floor_depth, 0 - get_lane(figures.height, lane));
  if (speed > kRestSpeed) {
    result.moving_frames = result.frames;
  }
  if (error >= 0) {
    ++result.judged_frames;
    result.error += error;
  }
  result.assist_lift += get_lane(figures.assist_lift, lane);
  result.assist_force += get_lane(figures.assist_force, lane);
  return true;
}

}  // namespace tumble::kernel
