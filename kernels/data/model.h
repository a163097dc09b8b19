// A character's constants. Units are SI, and vectors are in the body's frame.
#pragma once

#include "kernels/math/quat.h"

namespace tumble::kernel {

template <class R>
struct WorldModel {
  Vec3<R> gravity;
  R mass;  // of the whole character
};

template <class R>
struct BodyModel {
  R mass;
  Vec3<R> com;
  Sym3<R> inertia;  // about the centre of mass
  Sym3<R> inverse_inertia;
  Vec3<R> anchor;  // the body's origin in its parent's frame
  R friction;
};

/// A joint's rotation is that of `child_frame` seen from `parent_frame`. It is a twist about Z and
/// then a swing of Z; a hinge only twists.
template <class R>
struct JointModel {
  Quat<R> parent_frame, child_frame;
  R swing_x, swing_y;  // the half-axes of the elliptical cone: the most swing about X and about Y
  R twist_low, twist_high;
  R damping;
  R kp, kd, torque_cap;
};

/// One half, linear or angular, of the rigid-body controller.
template <class R>
struct ControllerGains {
  R local_gain, local_limit;    // on the clip's acceleration relative to the parent
  R parent_gain, parent_limit;  // on the clip's acceleration of the parent
  R stiffness;                  // 1/s²
  R damping;                    // 1/s
};

template <class R>
struct ControllerModel {
  ControllerGains<R> linear, angular;
};

/// A sphere that meets the floor: a capsule's end, or with no radius a box's corner.
template <class R>
struct PointModel {
  Vec3<R> centre;
  R radius;
};

/// A shape as other shapes meet it: the segment centre ± half_length·axis, with a radius.
template <class R>
struct CapsuleModel {
  Vec3<R> centre, axis;
  R half_length, radius;
};

}  // namespace tumble::kernel
