// Joint angles, and limits that let a clip through.
#pragma once

#include <optional>

#include "host/motion/trajectory.h"
#include "host/ragdoll/ragdoll.h"

namespace tumble {

/// Past this, twist is no longer well defined.
inline constexpr double kWidestSwing = 160 * kDegree;
/// Twist and a hinge's angle wrap at half a turn.
inline constexpr double kWidestTwist = 175 * kDegree;

struct JointAngles {
  Eigen::Vector2d swing;  // a rotation vector, about the joint's X and Y
  double twist;
};

/// `local` is the body's rotation in its parent's frame.
JointAngles joint_angles(const Body& body, const Rotation& local);

/// The angle by which the joint is past its limits, or zero.
double limit_overshoot(const Body& body, const Rotation& local);

/// Widens each limit that the motion itself passes.
void widen_limits(Ragdoll& ragdoll, const Trajectory& motion);

/// A limit of a whole turn is never reached.
void remove_limits(Body& body);
bool has_limits(const Body& body);

/// Of the body in its parent's frame.
Rotation mean_rotation(const Trajectory& motion, int body);

/// A new hinge or fixed joint is at zero in the rotation `middle`. `axis` is a hinge's, in the
/// body's frame; with none it takes the one that the ball swung furthest about.
void change_joint(Body& body, Joint joint, const Rotation& middle,
                  const std::optional<Vector>& axis);

/// The motion without any swing of the hinges, or any turn of the fixed joints.
Trajectory kept_to_hinges(const Ragdoll& ragdoll, const Trajectory& motion);

}  // namespace tumble
