// What a character carries from step to step. Vectors are in world axes.
#pragma once

#include "kernels/math/quat.h"
#include "kernels/math/spatial.h"

namespace tumble::kernel {

/// The state's coordinates are the root's `pos` and `vel`, the `quat` and `angular_velocity` of the
/// root and ball joints, and each hinge's `angle` and `rate`. `place_bodies` derives the rest.
template <class R>
struct BodyState {
  Vec3<R> pos;  // of the origin
  Quat<R> quat;
  Vec3<R> vel;  // of the origin
  Vec3<R> angular_velocity;
  R angle, rate;
  Mat3<R> rotation;
  Vec3<R> arm;  // from the parent's origin to this one
  Vec3<R> com;  // from the origin to the centre of mass
  Vec3<R> hinge_axis;
};

/// Last step's solution at a joint, from which this step's iterations start.
template <class R>
struct JointMemory {
  Vec3<R> acceleration;  // predicts whether the motor will reach its cap
  R swing_load, twist_load;
  R clearance;  // how far a ball joint can rotate before reaching a limit
};

template <class R>
struct BodyMemory {
  R touching;  // 1 if any of its `point_load`s may be non-zero
  // The worst values of any step so far.
  R floor_depth, limit_overshoot;
};

template <class R>
struct PlacedCapsule {
  Vec3<R> centre, axis;  // the centre is from the root's origin
  R travel;              // about how far it will move in this step, with half the contact margin
  R odometer;            // an upper bound on its travel since the start
};

template <class R>
struct PairMemory {
  R load;
  R due;  // the two shapes cannot touch before their odometers add up to this
};

template <class R>
struct ShapeInScene {
  Vec3<R> centre;
  R odometer;  // an upper bound on the centre's travel since the start
  R due;       // the shape can touch no obstacle before the odometer reads this
  R touching;  // 1 if any of its slots' loads may be non-zero
};

/// Sums over the present frame, from which a centre of pressure follows on any surfaces.
template <class R>
struct Pressure {
  Vec3<R> moment;  // each contact's normal load, times its place from `Tally::pivot`
  R load;
};

/// A motor's target for the end of the step, in the parent's frame. The root's is in the world.
template <class R>
struct JointTarget {
  Quat<R> quat;
  Vec3<R> angular_velocity;
};

/// Where the clip has a body at the end of the step.
template <class R>
struct BodyTarget {
  Quat<R> quat;
  Vec3<R> pos, vel, angular_velocity;
  Vec3<R> com_pos, com_vel;
  Acceleration<R> acceleration;  // of the centre of mass; only with `Features::feed_forward`
};

/// Sums over the steps of the present frame. Torques are about the character's `Tally::pivot`.
template <class R>
struct BodyTally {
  Vec3<R> motor;
  Wrench<R> ground, assist;
};

template <class R>
struct ExtraTally {
  Wrench<R> push, self;
  Vec3<R> passive;
};

/// The quaternions stored in the previous frame. The next frame's take the nearer sign.
template <class R>
struct LastQuats {
  Quat<R> body, reference, blend, joint, motor_target;
};

template <class R>
struct PinMemory {
  Wrench<R> load;  // λ
  Vec3<R> start;   // where a lock holds the origin
};

template <class R>
struct ChannelState {
  Vec3<R> slope, level;  // of the filter
  Vec3<R> sum;
};

template <class R>
struct SensorState {
  Vec3<R> vel;   // of the sensor's point, before the step
  Quat<R> quat;  // of the sensor's body, before the step
  R started;
  ChannelState<R> acc, gyro;
};

template <class R>
struct Tally {
  Vec3<R> pivot;  // the root's position at the frame's start, which keeps moments small
  R steps;        // that the sums are over
  R is_limp;      // 1 or 0, for this frame
};

template <class R>
struct ReflexState {
  R alarm;  // 1 once the character has begun to fall
  R time;   // since then
  R ease;   // from 0 while the character braces, to 1 once it has relaxed
};

/// The conserved quantities, which kernels/physics/conservation.h enforces.
template <class R>
struct Invariants {
  Vec3<R> momentum;  // the start's, plus every outside impulse since
  R in_flight;       // 1 if only gravity acted in the last step
  // These two are about the centre of mass, and are used only in flight.
  Vec3<R> angular_momentum;
  R kinetic_energy;  // an upper bound
};

}  // namespace tumble::kernel
