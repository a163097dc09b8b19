// What lives only within a step. The symbols are those of docs/physics.md.
#pragma once

#include "kernels/math/quat.h"
#include "kernels/math/spatial.h"

namespace tumble::kernel {

/// A small value that all the lanes share, in the room of one Real.
template <class R, class T = int>
union Shared {
  static_assert(sizeof(T) <= sizeof(float));

  T value;
  R room;

  Shared() = delete;
};

struct ContactRange {
  std::uint16_t first, end;
};

struct FloorKey {
  std::uint16_t body, point;
};

struct SelfKey {
  std::uint8_t first, second;  // bodies
  std::uint16_t pair;
};

/// A body's equation of motion. Accelerations leave out `drift`, the part that velocities alone
/// give, so that the solver's passes are linear.
template <class R>
struct BodyDynamics {
  Sym3<R> world_inertia;  // about the centre of mass
  Acceleration<R> drift;
  Acceleration<R> coasting;  // the velocity over the step if nothing accelerates, divided by h

  SpatialInertia<R> inertia;  // articulated, once `factor` has passed
};

/// All that a pass of the solver touches at a body, kept together for the cache's sake.
template <class R>
struct BodySolve {
  Wrench<R> free_load;  // gravity, assistance and velocity products
  Wrench<R> load;       // with contacts, and then with what the children pass up
  Vec3<R> free_torque;  // the joint's damping
  Vec3<R> torque;       // with motor and limits
  Acceleration<R> accel;
  // A ball joint keeps K, G and H = K·B. A hinge about n keeps 1/(nᵀAn + d) in k.xx, and that times
  // A·n and Bᵀ·n in g.x and h.x.
  Sym3<R> k;
  Mat3<R> g, h;
  Shared<R, ContactRange> contacts;
};

template <class R>
struct FloorContact {
  Vec3<R> arm;
  R tangent_mass, normal_mass;  // M; zero in a lane that has no contact here
  Vec3<R> coasting;             // M·s with no acceleration
  Vec3<R> load;                 // λ
  Vec3<R> trial;                // y
  Shared<R, FloorKey> key;
};

/// A joint limit: a frictionless contact about `axis`.
template <class R>
struct LimitRow {
  Vec3<R> axis;
  R inertia;   // J; before `factor`, its ratio to the joint's own inertia
  R coasting;  // s with no acceleration
  R load;      // λ
  R trial;     // y
  Shared<R> engaged;
};

template <class R>
struct JointLimits {
  LimitRow<R> swing, twist;
};

/// A ball joint's rotation, as its limits see it.
template <class R>
struct JointBend {
  Quat<R> frame;
  R cos_half, sin_half;  // of the swing
  R ux, uy;              // its axis
  R twist;
  R lean, swing_room;  // L′/sin a, and L − a
  Shared<R> body;
};

template <class R>
struct MotorRow {
  Vec3<R> wanted;  // τ₀
  R inertia;       // ρ
  R share;         // d/(ρ + d)
  Vec3<R> load;    // λ
  Vec3<R> trial;   // y
  Vec3<R> push;    // g
};

template <class R>
struct SelfContact {
  Vec3<R> normal;                     // toward the first body
  Vec3<R> first_lever, second_lever;  // arm × normal
  R mass;                             // zero in a lane that has no contact here
  R coasting;
  R load;
  Shared<R, SelfKey> key;
};

template <class R>
struct Pin {
  Vec3<R> mass, inertia;   // M on each world axis; zero where the body is free
  Acceleration<R> wanted;  // a*
  Acceleration<R> given;   // by the prescribed joints from the root to here
  R hinge_change;          // this joint's part of that, about its axis
};

template <class R>
struct StepScratch {
  Vec3<R> outside_force;
  Sym3<R> root_mobility;  // the inverse of the root's C − BᵀKB
  Shared<R> self_contacts;
};

}  // namespace tumble::kernel
