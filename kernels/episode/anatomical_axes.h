// The humanoid's joints as a biomechanist describes them: flexion, adduction and internal rotation,
// signed alike on the left and the right. All are zero in a body that stands with its arms hanging
// and its palms toward its thighs. docs/reference/dataset.md names each joint's three angles.
//
// Body numbers and frames are those of host/model/humanoid.h.
#pragma once

#include "kernels/math/quat.h"
#include "kernels/math/trig.h"

namespace tumble::kernel {

enum class HumanJoint { kSpine, kShoulder, kElbow, kWrist, kHip, kKnee, kAnkle };

struct AnatomicalJoint {
  HumanJoint kind;
  float side;  // +1 on the left, and −1 on the right. The spine has the right side's signs
};

/// The joint between a body and its parent.
TUMBLE_INLINE constexpr AnatomicalJoint anatomical_joint(int body) {
  using enum HumanJoint;
  constexpr int kFirstArm = 4;
  constexpr int kFirstLeg = 10;
  if (body < kFirstArm) {
    return {kSpine, -1};
  }
  const int in_limb = (body - kFirstArm) % 3;
  const bool is_left = (body - kFirstArm) / 3 % 2 == 0;
  const int top = static_cast<int>(body < kFirstLeg ? kShoulder : kHip);
  return {static_cast<HumanJoint>(top + in_limb), is_left ? 1.0F : -1.0F};
}

/// A joint's three angles in radians, and as the rows of `axes` the world's unit vector about which
/// each angle grows. The middle axis is perpendicular to the other two.
template <class R>
struct JointCoordinates {
  Vec3<R> angles;
  Mat3<R> axes;

  /// The moment about each axis. It is the generalized force of that axis's angle.
  TUMBLE_INLINE Vec3<R> project(const Vec3<R>& vector) const { return axes * vector; }

  /// The multiples of the three axes that add up to the vector with these projections.
  TUMBLE_INLINE Vec3<R> components(const Vec3<R>& projections) const {
    constexpr float kGimbalLock = 1e-6F;  // keeps the result finite where the outer axes coincide
    const R overlap = dot(axes.x, axes.z);
    const R scale = R(1) / max(nmadd(overlap, overlap, R(1)), R(kGimbalLock));
    return {nmadd(overlap, projections.z, projections.x) * scale, projections.y,
            nmadd(overlap, projections.x, projections.z) * scale};
  }
};

/// Cardan angles: about the parent's first axis, a floating axis, and the child's last axis. The
/// matrices hold those bodies' axes as rows, and may both be left-handed.
template <class R>
TUMBLE_INLINE JointCoordinates<R> cardan_coordinates(const Mat3<R>& parent, const Mat3<R>& child) {
  const R hand = select(dot(cross(parent.x, parent.y), parent.z) > R(0), R(1), R(-1));
  const Vec3<R> floating = cross(child.z, parent.x) * hand;
  const R cosine = length(floating);
  return {{full_angle<R>(-(hand * dot(parent.y, child.z)), dot(parent.z, child.z)),
           half_plane_angle<R>(hand * dot(parent.x, child.z), cosine),
           full_angle<R>(-(hand * dot(parent.x, child.y)), dot(parent.x, child.x))},
          {parent.x, floating * (R(1) / max(cosine, R(kTiny))), child.z}};
}

/// A segment's axes of flexion, adduction and internal rotation for one joint, as rows. `is_arm`
/// says that the segment lies sideways in the T-pose, in which all the bodies' frames are alike.
template <class R>
TUMBLE_INLINE Mat3<R> segment_axes(AnatomicalJoint joint, const Quat<R>& quat, bool is_arm) {
  using enum HumanJoint;
  const Mat3<R> own = transpose(to_matrix(quat));
  const R side(joint.side);
  const Vec3<R> left = is_arm ? own.z * side : own.y;
  const Vec3<R> up = is_arm ? own.y * -side : own.z;
  if (joint.kind == kWrist) {
    // The palm faces the thigh, so the wrist flexes toward the body, and deviates backward.
    return {own.x * -side, left, up * -side};
  }
  const bool flexes_about_left = joint.kind == kSpine || joint.kind == kKnee;
  return {left * R(flexes_about_left ? 1.0F : -1.0F), own.x * -side, up * -side};
}

/// The helical angles (Woltring 1994), which are the rotation vector from the hanging arm. Every
/// sequence of Cardan angles has a singular pose within the shoulder's reach, and these have none.
template <class R>
TUMBLE_INLINE Vec3<R> shoulder_angles(const R& side, const Quat<R>& chest, const Quat<R>& arm) {
  constexpr float kHalfRoot = 0.70710678F;
  const Quat<R> raised =
      conjugate(chest) * arm * Quat<R>{R(kHalfRoot), {side * R(kHalfRoot), R(0), R(0)}};
  const Quat<R> signed_alike{raised.w, {-raised.v.y, -(side * raised.v.x), -(side * raised.v.z)}};
  // Taking the sign nearer the middle of the range lets an angle grow smoothly past 180°.
  const Quat<R> middle{R(0.8F), {R(0.3F), R(-0.5F), R(0.1F)}};
  return exact_rotation_vector(negate_where(dot(signed_alike, middle) < R(0), signed_alike));
}

/// The joint coordinate system (Grood and Suntay 1983; Wu et al. 2002) of a body's joint, from the
/// rotations of its parent and itself. The shoulder's axes are those of the upper arm.
template <class R>
TUMBLE_INLINE JointCoordinates<R> joint_coordinates(int body, const Quat<R>& parent,
                                                    const Quat<R>& child) {
  using enum HumanJoint;
  const AnatomicalJoint joint = anatomical_joint(body);
  const bool is_in_arm = joint.kind == kElbow || joint.kind == kWrist;
  const Mat3<R> below = segment_axes(joint, child, is_in_arm || joint.kind == kShoulder);
  if (joint.kind == kShoulder) {
    return {shoulder_angles(R(joint.side), parent, child), below};
  }
  const Mat3<R> above = segment_axes(joint, parent, is_in_arm);
  if (joint.kind != kWrist) {
    return cardan_coordinates(above, below);
  }
  // Pronation happens in the forearm, and so comes before the wrist's own two angles.
  const auto reversed = [](const Mat3<R>& m) { return Mat3<R>{m.z, m.y, m.x}; };
  const JointCoordinates<R> wrist = cardan_coordinates(reversed(above), reversed(below));
  return {{wrist.angles.z, wrist.angles.y, wrist.angles.x}, reversed(wrist.axes)};
}

}  // namespace tumble::kernel
