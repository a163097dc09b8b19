#include "tests/support/rig.h"

#include "kernels/physics/step.h"

namespace tumble::test {

Body& add_body(Ragdoll& ragdoll, int parent, Joint joint, const Vector& anchor, Shape shape,
               double mass) {
  shape.body = static_cast<int>(ragdoll.bodies.size());
  ragdoll.shapes.push_back(shape);
  Body& body = ragdoll.bodies.emplace_back();
  body.parent = parent;
  body.joint = joint;
  body.anchor = anchor;
  body.swing_limit = {2.7, 2.7};
  body.twist_limit = {-3, 3};
  set_mass(ragdoll, shape.body, mass);
  return body;
}

StartState at_rest(const Ragdoll& ragdoll, const Vector& root, std::vector<Rotation> local) {
  local.resize(ragdoll.bodies.size(), Rotation::Identity());
  return {pose_bodies(ragdoll, root, local), std::vector<Vector>(local.size(), Vector::Zero())};
}

std::vector<float> make_record(const kernel::Topology& topology, const Ragdoll& ragdoll,
                               const Setting& setting, const StartState& start) {
  std::vector<float> record(kernel::tile_size(topology).record);
  std::vector<kernel::BodyDrive<double>> drives;
  drives.reserve(ragdoll.bodies.size());
  for (const Body& body : ragdoll.bodies) {
    drives.push_back({setting.friction,
                      0,
                      body.kp,
                      body.kd,
                      body.torque_cap,
                      setting.controller,
                      0,
                      0,
                      1,
                      {},
                      0,
                      0});
  }
  const CharacterInstance character{
      ragdoll, std::vector<BodyParameters>(drives.size()), {}, setting.gravity};
  fill_record(topology, character, {}, drives, start, record);
  return record;
}

Rig::Rig(const Ragdoll& ragdoll, const Setting& setting, const StartState& start,
         kernel::StepSettings given)
    : settings(given), topology_(make_topology(ragdoll)) {
  const std::vector<float> record = make_record(*topology_, ragdoll, setting, start);
  settings.features.controller = settings.drive == kernel::Drive::kPowered;
  settings.features.feed_forward = settings.features.controller;
  tile_.assign(record.begin(), record.end());
  tile_.resize(kernel::tile_size(*topology_).whole);
  c = kernel::view_tile(*topology_, tile_.data());
  kernel::begin_motion(c);
}

void Rig::hold(const Pose& pose) {
  for (int b = 0; b < c.rig->bodies; ++b) {
    const auto& [at, q] = pose[b];
    kernel::BodyTarget<double>& target = c.target[b];
    target.quat = {q.w(), {q.x(), q.y(), q.z()}};
    c.joint_target[b].quat =
        b == 0 ? target.quat : conjugate(c.target[c.parent(b)].quat) * target.quat;
    target.pos = {at.x(), at.y(), at.z()};
    target.com_pos = target.pos + rotate(target.quat, c.body_model[b].com);
  }
}

void Rig::step() {
  std::fill_n(c.body_tally, c.rig->bodies, kernel::BodyTally<double>{});
  kernel::step(c, settings);
}

void Rig::run(double seconds) {
  for (long i = std::lround(seconds * settings.step_rate); i > 0; --i) {
    step();
  }
}

Matrix Rig::inertia(int b) const {
  const kernel::Sym3<double>& s = c.body_model[b].inertia;
  const Matrix local{{s.xx, s.xy, s.xz}, {s.xy, s.yy, s.yz}, {s.xz, s.yz, s.zz}};
  const Matrix axes = rotation(b).toRotationMatrix();
  return axes * local * axes.transpose();
}

Vector Rig::momentum() const {
  Vector sum = Vector::Zero();
  for (int b = 0; b < c.rig->bodies; ++b) {
    sum += c.body_model[b].mass * com_velocity(b);
  }
  return sum;
}

Vector Rig::angular_momentum() const {
  Vector sum = Vector::Zero();
  for (int b = 0; b < c.rig->bodies; ++b) {
    sum += inertia(b) * angular_velocity(b) + c.body_model[b].mass * com(b).cross(com_velocity(b));
  }
  return sum;
}

}  // namespace tumble::test
