// The end of a frame: judging each character, and storing its row.
#pragma once

#include "kernels/data/batch.h"
#include "kernels/data/character.h"

namespace tumble::kernel {

/// A character has diverged when its bodies' mean speed is not under this, in m/s.
inline constexpr float kDivergedSpeed = 500;
/// It has lost its clip when its bodies' mean distance from their targets is over this, in m.
inline constexpr float kLostDistance = 0.5F;

template <class R>
struct FrameFigures {
  R speed;  // NaN if anything that would be stored is not finite
  R error, assist_lift, assist_force;
};

template <class R>
TUMBLE_STAGE FrameFigures<R> measure_frame(const Character<R>& c, const StepSettings& settings) {
  FrameFigures<R> sum{R(0), R(0), R(0), R(0)};
  for (int b = 0; b < c.rig->bodies; ++b) {
    const BodyState<R>& body = c.body[b];
    const BodyTally<R>& tally = c.body_tally[b];
    const Vec3<R> all = body.pos + body.quat.v + body.spin + tally.motor + tally.ground.force +
                        tally.ground.torque + tally.assist.force + tally.assist.torque;
    sum.speed = madd(all.x + all.y + all.z + body.quat.w, R(0), sum.speed + length(body.vel));
    if (settings.drive != Drive::kUnpowered) {
      sum.error = sum.error + length(body.pos - c.target[b].pos);
      sum.assist_lift = sum.assist_lift + tally.assist.force.z;
      sum.assist_force = sum.assist_force + length(tally.assist.force);
    }
  }
  const R bodies(static_cast<float>(c.rig->bodies));
  const R weight = c.world->mass * (9.81F * static_cast<float>(settings.steps_per_frame));
  return {sum.speed / bodies, sum.error / bodies, sum.assist_lift / weight,
          sum.assist_force / weight};
}

/// Where each lane's frame goes: its row in the outputs, or −1 for nowhere.
template <class R>
struct FrameRows {
  std::int64_t row[kLanes<R>];
};

template <class R>
TUMBLE_INLINE void store_numbers(const Batch& batch, const FrameRows<R>& rows, Output output,
                                 int body, const Quat<R>& numbers) {
  if (batch.outputs[output] == nullptr) {
    return;
  }
  // Adding zero turns −0 into +0.
  const Quat<R> stored{numbers.w + R(0), numbers.v + Vec3<R>::zero()};
  for (int lane = 0; lane < kLanes<R>; ++lane) {
    if (rows.row[lane] < 0) {
      continue;
    }
    float* to =
        batch.outputs[output] + (rows.row[lane] * batch.rig->bodies + body) * output_width(output);
    if (output == kBodyQuat) {
      *to++ = get_lane(stored.w, lane);
    }
    to[0] = get_lane(stored.v.x, lane);
    to[1] = get_lane(stored.v.y, lane);
    to[2] = get_lane(stored.v.z, lane);
  }
}

/// Stores the state and the mean forces, and clears the sums for the next frame.
template <class R>
TUMBLE_STAGE void store_frame(const Character<R>& c, const Batch& batch, const FrameRows<R>& rows) {
  const R mean = R(1) / R(static_cast<float>(batch.settings.steps_per_frame));
  for (int b = 0; b < c.rig->bodies; ++b) {
    const BodyState<R>& body = c.body[b];
    BodyTally<R>& tally = c.body_tally[b];
    const Quat<R> quat = negate_where(dot(body.quat, tally.last_quat) < R(0), body.quat);
    const Vec3<R> to_pivot = c.tally->pivot - body.pos;
    const auto store = [&](Output output, const Vec3<R>& vector) {
      store_numbers(batch, rows, output, b, Quat<R>{R(0), vector});
    };
    store(kBodyPos, body.pos);
    store_numbers(batch, rows, kBodyQuat, b, quat);
    store(kBodyVel, body.vel);
    store(kBodyAngVel, body.spin);
    store(kMotorTorque, tally.motor * mean);
    store(kGroundForce, tally.ground.force * mean);
    store(kGroundTorque, add_cross(tally.ground.torque, to_pivot, tally.ground.force) * mean);
    store(kAssistForce, tally.assist.force * mean);
    store(kAssistTorque, add_cross(tally.assist.torque, to_pivot, tally.assist.force) * mean);
    tally = {Vec3<R>::zero(), Wrench<R>::zero(), Wrench<R>::zero(), quat};
  }
  c.tally->pivot = c.body[0].pos;
}

}  // namespace tumble::kernel
