// IMUs. Each step's reading passes a low-pass filter and is clipped to the range, and a frame holds
// the mean of those, with bias and noise.
#pragma once

#include "kernels/math/random.h"
#include "kernels/physics/clock.h"
#include "kernels/physics/team.h"

namespace tumble::kernel {

template <class R>
TUMBLE_INLINE Vec3<R> sensor_velocity(const Character<R>& c, int s) {
  const BodyState<R>& body = c.body[c.rig->sensor_body[s]];
  return add_cross(body.vel, body.angular_velocity, body.rotation * c.sensor[s].position);
}

template <class R>
TUMBLE_STAGE void begin_sensors(const Character<R>& c) {
  Team<R>::each(c.count.sensors, [&](int s) {
    c.sensor_state[s].vel = sensor_velocity(c, s);
    c.sensor_state[s].quat = c.body[c.rig->sensor_body[s]].quat;
  });
}

template <class R>
TUMBLE_INLINE Vec3<R> clipped(const Vec3<R>& v, const R& range) {
  return {clamp<R>(v.x, -range, range), clamp<R>(v.y, -range, range), clamp<R>(v.z, -range, range)};
}

/// A second-order Butterworth filter, as two trapezoidal integrators. The filter starts settled on
/// its first input.
template <class R>
TUMBLE_INLINE Vec3<R> filtered(const Vec3<R>& input, const R& warp, const Mask<R>& started,
                               ChannelState<R>& state) {
  const Vec3<R> level = select(started, state.level, input);
  constexpr float kRootOfTwo = 1.41421356F;
  const R scale = R(1) / madd(warp + kRootOfTwo, warp, R(1));
  const Vec3<R> band = madd(input - level, warp, state.slope) * scale;
  const Vec3<R> low = madd(band, warp, level);
  state.slope = madd(band, R(2), -state.slope);
  state.level = madd(low, R(2), -level);
  return select(warp > R(0), low, input);
}

/// Takes a reading after each step.
template <class R>
TUMBLE_STAGE void read_sensors(const Character<R>& c, const Clock<R>& clock) {
  Team<R>::each(c.count.sensors, [&](int s) {
    const BodyState<R>& body = c.body[c.rig->sensor_body[s]];
    const SensorModel<R>& model = c.sensor[s];
    SensorState<R>& state = c.sensor_state[s];
    const Quat<R> into_sensor = conjugate(blended(state.quat, body.quat, R(0.5F)) * model.rotation);
    const R warp = model.warp / clock.share;
    const auto take = [&](const Vec3<R>& world, const R& range, ChannelState<R>& channel) {
      const Vec3<R> local = rotate(into_sensor, world);
      channel.sum += clipped(filtered(local, warp, state.started > R(0), channel), range);
    };
    const Vec3<R> vel = sensor_velocity(c, s);
    take(madd(vel - state.vel, clock.rate, -c.world->gravity), model.acc.range, state.acc);
    take(body.angular_velocity, model.gyro.range, state.gyro);
    state.vel = vel;
    state.quat = body.quat;
    state.started = R(1);
  });
}

/// Gives the sensors of characters that fall asleep the sums and the filters of a body at rest.
template <class R>
TUMBLE_INLINE void rest_sensors(const Character<R>& c, const Mask<R>& sleeps) {
  Team<R>::each(c.count.sensors, [&](int s) {
    const SensorModel<R>& model = c.sensor[s];
    SensorState<R>& state = c.sensor_state[s];
    const Vec3<R> zero = Vec3<R>::zero();
    const Vec3<R> up = rotate(conjugate(state.quat * model.rotation), -c.world->gravity);
    const ChannelState<R> acc{zero, up, clipped(up, model.acc.range) * c.tally->steps};
    state = select_reals<R>(sleeps, {zero, state.quat, R(1), acc, {zero, zero, zero}}, state);
  });
}

/// The frame's reading. `stream` tells the channels of a character apart.
template <class R>
TUMBLE_INLINE Vec3<R> take_reading(const ChannelModel<R>& model, const ChannelState<R>& state,
                                   const R& mean, const std::uint64_t* keys, int stream,
                                   const int* frames) {
  Vec3<R> noise = Vec3<R>::zero();
  for (int lane = 0; lane < kLanes<R> && any<R>(model.noise > R(0)); ++lane) {
    const auto draw = [&](int axis) {
      return approximate_normal(keys[lane], 3 * stream + axis, frames[lane]);
    };
    set_lane(noise.x, lane, draw(0));
    set_lane(noise.y, lane, draw(1));
    set_lane(noise.z, lane, draw(2));
  }
  return clipped(madd(noise, model.noise, madd(state.sum, mean, model.bias)), model.range);
}

}  // namespace tumble::kernel
