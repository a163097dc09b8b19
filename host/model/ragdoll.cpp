#include "host/model/ragdoll.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/core/hash.h"
#include "kernels/math/segments.h"

namespace tumble {
namespace {

using std::numbers::pi;

/// A shape's principal moments of inertia about its centre, for a mass of 1.
Vector unit_inertia(const Shape& shape) {
  const Vector squares = shape.size.cwiseAbs2();
  if (shape.type == ShapeType::kBox) {
    return (Vector::Constant(squares.sum()) - squares) / 3;
  }
  const double r = shape.size[0];
  const double half = shape.type == ShapeType::kCapsule ? shape.size[1] : 0;
  const double tube = half / (half + 2 * r / 3);  // the cylinder's share of the volume
  const double across = tube * (r * r / 4 + half * half / 3) +
                        (1 - tube) * (0.4 * r * r + half * half + 0.75 * half * r);
  return {across, across, r * r * (0.5 * tube + 0.4 * (1 - tube))};
}

}  // namespace

const char* name(Joint joint) {
  constexpr const char* kNames[] = {"free", "ball", "hinge", "fixed"};
  return kNames[static_cast<int>(joint)];
}

const char* name(ShapeType type) {
  return type == ShapeType::kSphere ? "sphere" : type == ShapeType::kCapsule ? "capsule" : "box";
}

double Ragdoll::mass() const {
  double sum = 0;
  for (const Body& body : bodies) {
    sum += body.mass;
  }
  return sum;
}

double Ragdoll::relative_size() const {
  constexpr double kAdultMass = 70;  // kg
  return std::cbrt(mass() / kAdultMass);
}

double Ragdoll::standoff(int body) const {
  constexpr double kUsualLoad = 0.4;  // in weights: a flat foot stands on two or three points
  const Padding& padding = bodies[body].padding;
  return padding.stiffness > 0 ? padding.thickness_under(kUsualLoad * mass() * kEarthGravity) : 0;
}

bool Ragdoll::collides(int first, int second) const {
  const std::array<int, 2> pair{std::min(first, second), std::max(first, second)};
  return first != second && bodies[pair[1]].parent != pair[0] &&
         std::ranges::find(excluded, pair) == excluded.end();
}

Pose pose_bodies(const Ragdoll& ragdoll, const Vector& root, const std::vector<Rotation>& local) {
  Pose in_parents(ragdoll.bodies.size());
  for (std::size_t b = 0; b < in_parents.size(); ++b) {
    in_parents[b] = {b == 0 ? root : ragdoll.bodies[b].anchor, local[b]};
  }
  return forward_kinematics(std::move(in_parents), parents_of(ragdoll.bodies));
}

Pose pose_at_time(const Ragdoll& ragdoll, const Trajectory& motion, double time, double size) {
  std::vector<Rotation> local;
  motion.rotations_at(time, local);
  return pose_bodies(ragdoll, motion.root_at(time) * size, local);
}

Rotation local_rotation(const Ragdoll& ragdoll, const Pose& pose, int body) {
  const int parent = ragdoll.bodies[body].parent;
  return parent < 0 ? pose[body].rotation : pose[parent].rotation.conjugate() * pose[body].rotation;
}

std::vector<Rotation> local_rotations(const Ragdoll& ragdoll, const Pose& pose) {
  std::vector<Rotation> local(pose.size());
  for (int b = 0; b < std::ssize(pose); ++b) {
    local[b] = local_rotation(ragdoll, pose, b);
  }
  return local;
}

Vector centre_of_mass(const Ragdoll& ragdoll, const Pose& pose) {
  Vector moment = Vector::Zero();
  for (std::size_t b = 0; b < pose.size(); ++b) {
    moment +=
        ragdoll.bodies[b].mass * (pose[b].position + pose[b].rotation * ragdoll.bodies[b].com);
  }
  return moment / ragdoll.mass();
}

std::string layout_name(const Ragdoll& ragdoll) {
  std::string layout;
  for (const Body& body : ragdoll.bodies) {
    layout += fmt::format("{} {} {}\n", body.parent, name(body.joint), body.name);
  }
  for (const Shape& shape : ragdoll.shapes) {
    layout += fmt::format("{} {}\n", shape.body, name(shape.type));
  }
  return "rig_" + sha256(layout).substr(0, 12);
}

std::vector<FloorPoint> floor_points(const Ragdoll& ragdoll) {
  std::vector<FloorPoint> points;
  for (const Shape& shape : ragdoll.shapes) {
    const bool is_box = shape.type == ShapeType::kBox;
    const Vector half = is_box ? shape.size : Vector(0, 0, shape.size[1]);
    const int count = is_box ? 8 : shape.type == ShapeType::kCapsule ? 2 : 1;
    for (int i = 0; i < count; ++i) {
      const auto sign = [&](int bit) { return (i >> bit & 1) != 0 ? 1.0 : -1.0; };
      const Vector corner = half.cwiseProduct(Vector(sign(2), sign(1), 1)) * sign(0);
      points.push_back({shape.body, shape.position + shape.rotation * corner,
                        is_box ? 0 : shape.size[0], ragdoll.standoff(shape.body)});
    }
  }
  return points;
}

double lowest_point(const Shape& shape, const Placement& body) {
  const Vector up = body.rotation.conjugate() * Vector::UnitZ();
  const Vector tilt = (shape.rotation.conjugate() * up).cwiseAbs();
  const double reach = shape.type == ShapeType::kBox ? tilt.dot(shape.size)
                       : shape.type == ShapeType::kCapsule
                           ? shape.size[0] + shape.size[1] * tilt.z()
                           : shape.size[0];
  return body.position.z() + up.dot(shape.position) - reach;
}

double lowest_point(const Ragdoll& ragdoll, const Pose& pose) {
  double lowest = HUGE_VAL;
  for (const Shape& shape : ragdoll.shapes) {
    lowest = std::min(lowest, lowest_point(shape, pose[shape.body]) - ragdoll.standoff(shape.body));
  }
  return lowest;
}

Shape placed(Shape shape, const Placement& frame) {
  const Placement whole = frame * Placement{shape.position, shape.rotation};
  shape.position = whole.position;
  shape.rotation = whole.rotation;
  return shape;
}

Shape capsule_between(int body, const Vector& from, const Vector& to, double radius) {
  return {body, ShapeType::kCapsule, (from + to) / 2, rotation_between(Vector::UnitZ(), to - from),
          Vector(radius, (to - from).norm() / 2, 0)};
}

Shape as_capsule(const Shape& shape) {
  if (shape.type == ShapeType::kCapsule) {
    return shape;
  }
  if (shape.type == ShapeType::kSphere) {
    return capsule_between(shape.body, shape.position, shape.position, shape.size[0]);
  }
  int longest = 0;
  const double half = shape.size.maxCoeff(&longest);
  const double radius = (shape.size.sum() - half) / 2;
  const Vector reach = shape.rotation * Vector::Unit(longest) * (half - radius);
  return capsule_between(shape.body, shape.position - reach, shape.position + reach, radius);
}

double gap_between(const Shape& a, const Placement& at_a, const Shape& b, const Placement& at_b) {
  const auto to_kernel = [](const Vector& v) { return kernel::Vec3<double>{v.x(), v.y(), v.z()}; };
  const Shape first = as_capsule(a);
  const Shape second = as_capsule(b);
  const Vector apart = at_a.position + at_a.rotation * first.position - at_b.position -
                       at_b.rotation * second.position;
  const Vector axis_a = at_a.rotation * (first.rotation * Vector::UnitZ());
  const Vector axis_b = at_b.rotation * (second.rotation * Vector::UnitZ());
  double along_a = 0;
  double along_b = 0;
  kernel::closest_points(to_kernel(apart), to_kernel(axis_a), first.size[1], to_kernel(axis_b),
                         second.size[1], along_a, along_b);
  return (apart + axis_a * along_a - axis_b * along_b).norm() - first.size[0] - second.size[0];
}

double volume(const Shape& shape) {
  if (shape.type == ShapeType::kBox) {
    return 8 * shape.size.prod();
  }
  const double r = shape.size[0];
  return pi * r * r * (4 * r / 3 + (shape.type == ShapeType::kCapsule ? 2 * shape.size[1] : 0));
}

void set_mass(Ragdoll& ragdoll, int body, double mass) {
  double whole = 0;
  Vector moment = Vector::Zero();
  for (const Shape& shape : ragdoll.shapes) {
    if (shape.body == body) {
      whole += volume(shape);
      moment += volume(shape) * shape.position;
    }
  }
  Body& target = ragdoll.bodies[body];
  target.mass = mass;
  target.com = moment / whole;
  target.inertia.setZero();
  for (const Shape& shape : ragdoll.shapes) {
    if (shape.body == body) {
      const Matrix axes = shape.rotation.toRotationMatrix();
      const Vector arm = shape.position - target.com;
      target.inertia += mass * volume(shape) / whole *
                        (axes * unit_inertia(shape).asDiagonal() * axes.transpose() +
                         arm.squaredNorm() * Matrix::Identity() - arm * arm.transpose());
    }
  }
}

}  // namespace tumble
