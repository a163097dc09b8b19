#include "host/ragdoll/mjcf.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/core/text.h"
#include "host/ragdoll/joint_range.h"

namespace tumble {
namespace {

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : printable(text)) {
    const bool is_markup = std::string_view("<>&\"'\n").find(c) != std::string_view::npos;
    out += is_markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return out;
}

std::string numbers(const Vector& v) {
  return fmt::format("{:.9g} {:.9g} {:.9g}", v.x(), v.y(), v.z());
}

std::string numbers(const Rotation& q) {
  return fmt::format("{:.9g} {}", q.w(), numbers(Vector(q.vec())));
}

/// The body's rotation in its parent's frame when its joint is at zero.
Rotation middle(const Body& body) { return body.parent_frame * body.child_frame.conjugate(); }

class MjcfWriter {
 public:
  MjcfWriter(const Ragdoll& ragdoll, const Pose& pose) : ragdoll_(ragdoll), pose_(pose) {
    add_body(0, "    ");
  }

  std::string bodies, motors, start;

 private:
  void add_body(int b, const std::string& indent) {
    const Body& body = ragdoll_.bodies[b];
    const Matrix& i = body.inertia;
    bodies += fmt::format("{}<body name=\"{}\" pos=\"{}\" quat=\"{}\">\n", indent,
                          escaped(body.name), numbers(b == 0 ? pose_[0].position : body.anchor),
                          numbers(b == 0 ? pose_[0].rotation : middle(body)));
    bodies += fmt::format("{}  <inertial pos=\"{}\" mass=\"{:.9g}\" fullinertia=\"{} {}\"/>\n",
                          indent, numbers(body.com), body.mass, numbers(Vector(i.diagonal())),
                          numbers(Vector(i(0, 1), i(0, 2), i(1, 2))));
    bodies += fmt::format("{}  {}\n", indent, add_joint(b));
    for (const Shape& shape : ragdoll_.shapes) {
      if (shape.body == b) {
        bodies += fmt::format("{}  <geom type=\"{}\" pos=\"{}\" quat=\"{}\" size=\"{}\"/>\n",
                              indent, name(shape.type), numbers(shape.position),
                              numbers(shape.rotation), numbers(shape.size));
      }
    }
    for (int child = b + 1; child < std::ssize(ragdoll_.bodies); ++child) {
      if (ragdoll_.bodies[child].parent == b) {
        add_body(child, indent + "  ");
      }
    }
    bodies += indent + "</body>\n";
  }

  /// Adds the joint's motors and its part of the keyframe, and returns its element.
  std::string add_joint(int b) {
    const Body& body = ragdoll_.bodies[b];
    const std::string own = escaped(body.name);
    if (body.joint == Joint::kFree) {
      start = numbers(pose_[b].position) + " " + numbers(pose_[b].rotation);
      return fmt::format("<freejoint name=\"{}\"/>", own);
    }
    if (body.joint == Joint::kFixed) {
      return "<!-- fixed -->";
    }
    const char* limited = has_limits(body) ? "true" : "false";
    const Rotation local = pose_[body.parent].rotation.conjugate() * pose_[b].rotation;
    const auto [low, high] = body.twist_limit;
    if (body.joint == Joint::kHinge) {
      start += fmt::format(" {:.9g}", joint_angles(body, local).twist);
      add_motor(body, "", Vector::UnitX());
      return fmt::format(
          R"(<joint name="{}" axis="{}" range="{:.9g} {:.9g}" damping="{:.9g}" limited="{}"/>)",
          own, numbers(Vector(body.child_frame * Vector::UnitZ())), low, high, body.damping,
          limited);
    }
    start += " " + numbers(middle(body).conjugate() * local);
    for (int axis = 0; axis < 3; ++axis) {
      add_motor(body, std::string("/") + "xyz"[axis], Vector::Unit(axis));
    }
    return fmt::format(
        R"(<joint name="{}" type="ball" range="0 {:.9g}" damping="{:.9g}" limited="{}"/>)", own,
        std::max({body.swing_limit[0], body.swing_limit[1], -low, high}), body.damping, limited);
  }

  void add_motor(const Body& body, const std::string& suffix, const Vector& gear) {
    if (body.torque_cap > 0) {
      motors += fmt::format(
          "    <position name=\"{0}{1}\" joint=\"{0}\" gear=\"{2}\" kp=\"{3:.9g}\" kv=\"{4:.9g}\" "
          "forcerange=\"-{5:.9g} {5:.9g}\"/>\n",
          escaped(body.name), suffix, numbers(gear), body.kp, body.kd, body.torque_cap);
    }
  }

  const Ragdoll& ragdoll_;
  const Pose& pose_;
};

}  // namespace

std::string to_mjcf(const Ragdoll& ragdoll, const Pose& pose, const MjcfWorld& world) {
  const MjcfWriter parts(ragdoll, pose);
  std::string excluded;
  for (const auto& [first, second] : ragdoll.excluded) {
    excluded +=
        fmt::format("    <exclude body1=\"{}\" body2=\"{}\"/>\n",
                    escaped(ragdoll.bodies[first].name), escaped(ragdoll.bodies[second].name));
  }
  return fmt::format(R"(<mujoco model="{}">
  <compiler angle="radian" autolimits="true"/>
  <option timestep="{}" gravity="0 0 {}"/>
  <default>
    <geom friction="{}"/>
  </default>
  <worldbody>
    <light pos="0 0 4"/>
    <geom name="floor" type="plane" size="0 0 1"/>
{}  </worldbody>
  <contact>
{}  </contact>
  <actuator>
{}  </actuator>
  <keyframe>
    <key name="start" qpos="{}"/>
  </keyframe>
</mujoco>
)",
                     escaped(ragdoll.rig), 1 / world.step_rate, -world.gravity, world.friction,
                     parts.bodies, excluded, parts.motors, parts.start);
}

}  // namespace tumble
