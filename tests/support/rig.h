// One character, stepped in `double`.
#pragma once

#include <vector>

#include "host/sim/record.h"
#include "kernels/data/batch.h"

namespace tumble::test {

inline Vector to_eigen(const kernel::Vec3<double>& v) { return {v.x, v.y, v.z}; }
inline Rotation to_eigen(const kernel::Quat<double>& q) { return {q.w, q.v.x, q.v.y, q.v.z}; }

/// Adds a body with one shape, and returns it. Its joint's limits are far away.
Body& add_body(Ragdoll& ragdoll, int parent, Joint joint, const Vector& anchor, Shape shape,
               double mass);

inline Shape sphere(const Vector& centre, double radius) {
  return {0, ShapeType::kSphere, centre, Rotation::Identity(), Vector(radius, 0, 0)};
}
inline Shape box(const Vector& half) {
  return {0, ShapeType::kBox, Vector::Zero(), Rotation::Identity(), half};
}

/// With every rotation the identity, unless `local` gives some.
StartState at_rest(const Ragdoll& ragdoll, const Vector& root, std::vector<Rotation> local = {});

struct Setting {
  double gravity = 9.81;
  double friction = 0;
  kernel::ControllerModel<double> controller{};
};

std::vector<float> make_record(const kernel::Topology& topology, const Ragdoll& ragdoll,
                               const Setting& setting, const StartState& start);

class Rig {
 public:
  Rig(const Ragdoll& ragdoll, const Setting& setting, const StartState& start,
      kernel::StepSettings given = {});
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;

  /// Makes the targets a pose that stands still.
  void hold(const Pose& pose);
  void step();
  void run(double seconds);

  Vector position(int b) const { return to_eigen(c.body[b].pos); }
  Vector velocity(int b) const { return to_eigen(c.body[b].vel); }
  Vector angular_velocity(int b) const { return to_eigen(c.body[b].angular_velocity); }
  Rotation rotation(int b) const { return to_eigen(c.body[b].quat); }
  Vector com(int b) const { return position(b) + to_eigen(c.body[b].com); }
  Vector com_velocity(int b) const {
    return velocity(b) + angular_velocity(b).cross(to_eigen(c.body[b].com));
  }
  Matrix inertia(int b) const;
  Vector momentum() const;
  /// About the world's origin.
  Vector angular_momentum() const;
  // Of the last step.
  Vector motor_torque(int b) const { return to_eigen(c.body_tally[b].motor); }
  Vector ground_force(int b) const { return to_eigen(c.body_tally[b].ground.force); }
  Vector assist_force(int b) const { return to_eigen(c.body_tally[b].assist.force); }

  kernel::StepSettings settings;
  kernel::Character<double> c{};

 private:
  std::unique_ptr<kernel::Topology> topology_;
  std::vector<double> tile_;
};

}  // namespace tumble::test
