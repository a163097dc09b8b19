// Sleep: a limp character that has come to rest takes no steps until an event or a user wakes it.
#pragma once

#include "kernels/episode/sensors.h"

namespace tumble::kernel {

/// To sleep, no body may pass kSleepSpeed, nor the centre of mass kSleepDrift, for kSleepTime. A
/// character that gains speed meanwhile, past kToppleSpeed, may be toppling, so the count restarts.
/// The speeds are in m/s, and the time in s.
inline constexpr float kSleepSpeed = 0.02F;
inline constexpr float kSleepDrift = 0.002F;
inline constexpr float kToppleSpeed = 0.001F;
inline constexpr float kSleepTime = 0.19F;
/// A body sinks slowly into soft ground, so there the vertical drift is multiplied by this.
inline constexpr float kSinkingWeight = 100;
/// A sleeping character's sums of forces are corrected in its first two frames: one that stops the
/// character, and one at rest.
inline constexpr int kSettlingFrames = 2;

template <class R>
TUMBLE_INLINE R ground_load(const Character<R>& c, int b) {
  return abs(c.body_tally[b].ground.force.z);
}

/// Stops sleeping characters at a frame's start. Each keeps its last sums of forces. Any further
/// force that is needed to stop the character and hold it up is shared among the bodies that touch
/// the ground, so that the stored forces still account for the momentum.
template <class R>
TUMBLE_STAGE void come_to_rest(const Character<R>& c, const Mask<R>& sleeps, float fps) {
  struct Sums {
    Vec3<R> force;
    R load;
  };
  const Sums all = sum<R, Sums>(c.count.bodies, [&](int b) {
    return Sums{c.body_tally[b].ground.force + c.body_tally[b].assist.force, ground_load(c, b)};
  });
  const Vec3<R> needed = madd(c.invariants->momentum, R(fps), c.world->gravity * c.world->mass);
  const Vec3<R> deficit =
      madd(needed, c.tally->steps, all.force) * (R(-1) / max(all.load, R(kTiny)));
  const Vec3<R> zero = Vec3<R>::zero();
  each_body(c, [&](int b) {
    BodyState<R>& body = c.body[b];
    c.body_tally[b].ground.add_force(select(sleeps, body.pos - c.tally->pivot, zero),
                                     select(sleeps, deficit * ground_load(c, b), zero));
    body.vel = select(sleeps, zero, body.vel);
    body.angular_velocity = select(sleeps, zero, body.angular_velocity);
    body.rate = select(sleeps, R(0), body.rate);
  });
  Team<R>::once([&] { c.invariants->momentum = select(sleeps, zero, c.invariants->momentum); });
  rest_sensors(c, sleeps);
}

}  // namespace tumble::kernel
