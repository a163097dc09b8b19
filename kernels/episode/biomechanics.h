// The fields that a biomechanist reads: joint angles, moments and powers, and centres of pressure.
#pragma once

#include "kernels/episode/anatomical_axes.h"
#include "kernels/episode/frame_rows.h"
#include "kernels/physics/team.h"

namespace tumble::kernel {

/// The mean angular velocity of a body relative to its parent since the last frame, in world axes.
template <class R>
TUMBLE_INLINE Vec3<R> mean_joint_velocity(const Character<R>& c, int b, const Like<R>& fps) {
  const int parent = c.parent(b);
  // Where the body would be now if the joint had not moved.
  const Quat<R> carried =
      c.body[parent].quat * conjugate(c.last_quats[parent].body) * c.last_quats[b].body;
  const Quat<R> change = c.body[b].quat * conjugate(carried);
  return exact_rotation_vector(negate_where(change.w < R(0), change)) * fps;
}

/// Only for the humanoid. This stage reads the last frame's rotations, so it must run before
/// `store_bodies` overwrites them. `mean` is the inverse of the steps in a frame.
template <class R>
TUMBLE_STAGE void store_anatomical_joints(const Character<R>& c, const FrameRows<R>& rows,
                                          const R& mean) {
  const R fps(rows.batch->settings.fps());
  each_body(c, [&](int b) {
    Vec3<R> angles = Vec3<R>::zero();
    Vec3<R> moments = Vec3<R>::zero();
    Vec3<R> powers = Vec3<R>::zero();
    if (b != 0) {
      const JointCoordinates<R> joint =
          joint_coordinates(b, c.body[c.parent(b)].quat, c.body[b].quat);
      angles = joint.angles;
      moments = joint.project((c.body_tally[b].motor + c.extra_tally[b].passive) * mean);
      powers =
          each_product(moments, joint.components(joint.project(mean_joint_velocity(c, b, fps))));
    }
    rows.store(kJointAngle, b, angles);
    rows.store(kJointMoment, b, moments);
    rows.store(kJointPower, b, powers);
  });
}

/// In a scene, a centre of pressure is the mean of the contacts' places, weighted by their normal
/// loads. On one plane, that is the point about which they have no tipping moment.
template <class R>
TUMBLE_INLINE Vec3<R> mean_place(const Character<R>& c, const Pressure<R>& pressure,
                                 const Like<R>& min_force, const Vec3<R>& otherwise) {
  return select(pressure.load > min_force,
                madd(pressure.moment, R(1) / max(pressure.load, min_force), c.tally->pivot),
                otherwise);
}

/// The point of the ground's plane about which its load on a body has no tipping moment. If the
/// summed load is `min_force` or less, the result is the point of the plane nearest the centre of
/// mass.
template <class R>
TUMBLE_INLINE Vec3<R> centre_of_pressure(const Character<R>& c, int b, const Like<R>& min_force) {
  const Vec3<R>& normal = c.world->ground.normal;
  const Wrench<R>& ground = c.body_tally[b].ground;
  const Vec3<R> com = c.body[b].pos + c.body[b].com;
  const Vec3<R> below = nmadd(normal, dot(normal, com), com);
  if (c.count.obstacles > 0) {
    return mean_place(c, c.pressure[b], min_force, below);
  }
  const Vec3<R> torque = add_cross(ground.torque, c.tally->pivot - below, ground.force);
  const R load = dot(normal, ground.force);
  return select(load > min_force, madd(cross(normal, torque), R(1) / max(load, min_force), below),
                below);
}

template <class R>
TUMBLE_STAGE void store_body_cops(const Character<R>& c, const FrameRows<R>& rows,
                                  const R& min_force) {
  each_body(c, [&](int b) { rows.store(kBodyCop, b, centre_of_pressure(c, b, min_force)); });
}

}  // namespace tumble::kernel
