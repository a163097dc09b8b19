#include "host/job/figure.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/core/error.h"
#include "host/ragdoll/joint_range.h"

namespace tumble {
namespace {

/// A position gain is the share of its miss that a body makes up in a step of this rate, in Hz.
constexpr double kGainRate = 60;

/// Calls `visit(rule, body)`, rule by rule.
template <class Visit>
void for_each_ruled_body(const Job& job, const Fit& fit, const Visit& visit) {
  const int count = static_cast<int>(fit.ragdoll.bodies.size());
  for (int b = 0; b < count; ++b) {
    visit(job.character, b);
  }
  for (const BodyRule& rule : job.bodies) {
    const BodySet chosen = select_bodies(rule, fit);
    for (int b = 0; b < count; ++b) {
      if (chosen[b]) {
        visit(rule, b);
      }
    }
  }
}

void scale_mass(Body& body, double scale) {
  body.mass *= scale;
  body.inertia *= scale;
  body.damping *= scale;
}

void scale_motor(Body& body, double scale) {
  body.kp *= scale;
  body.kd *= scale;
  body.torque_cap *= scale;
}

/// At the same body mass index, as the fit scales a skeleton: mass goes with the square of size.
void resize(Ragdoll& ragdoll, double size) {
  for (Body& body : ragdoll.bodies) {
    scale_mass(body, size * size);
    scale_motor(body, size * size * size);
    body.anchor *= size;
    body.com *= size;
    body.inertia *= size * size;
    body.damping *= size;
  }
  for (Shape& shape : ragdoll.shapes) {
    shape.position *= size;
    shape.size *= size;
  }
}

class RuleApplier {
 public:
  RuleApplier(const BodyRule& rule, const Dice& dice) : rule_(rule), dice_(dice) {}

  /// The rule's `mass` is shared among bodies that weigh `sharing` together.
  void apply(Body& body, double sharing) const {
    if (rule_.mass) {
      scale_mass(body, dice_.draw(*rule_.mass) / sharing);
    }
    scale_mass(body, value(rule_.mass_scale, 1));
    body.inertia *= value(rule_.inertia_scale, 1);
    if (body.parent < 0 || body.joint == Joint::kFixed) {
      return;
    }
    body.damping = value(rule_.joint_damping, body.damping);
    body.kp = value(rule_.kp, body.kp) * value(rule_.kp_scale, 1);
    body.kd = value(rule_.kd, body.kd) * value(rule_.kd_scale, 1);
    body.torque_cap = value(rule_.torque_cap, body.torque_cap);
    scale_motor(body, value(rule_.strength, 1));
    if (!rule_.swing_limit.empty() && body.joint == Joint::kBall) {
      body.swing_limit = angles(rule_.swing_limit);
    }
    if (!rule_.twist_limit.empty()) {
      body.twist_limit = angles(rule_.twist_limit);
      std::ranges::sort(body.twist_limit);
    }
  }

  void apply(BodySetup& setup) const {
    setup.state = rule_.state.value_or(setup.state);
    setup.friction = value(rule_.friction, setup.friction);
    setup.restitution = value(rule_.restitution, setup.restitution);
    setup.linear_damping = value(rule_.linear_damping, setup.linear_damping);
    setup.angular_damping = value(rule_.angular_damping, setup.angular_damping);
    setup.gravity_scale = value(rule_.gravity_scale, setup.gravity_scale);
    setup.collision = rule_.collision.value_or(setup.collision);
    setup.lock = rule_.lock.value_or(setup.lock);
  }

 private:
  double value(const std::optional<Distribution>& setting, double otherwise) const {
    return setting ? dice_.draw(*setting) : otherwise;
  }

  std::array<double, 2> angles(const Distributions& both) const {
    return {dice_.draw(both[0], 0) * kDegree, dice_.draw(both[1], 1) * kDegree};
  }

  const BodyRule& rule_;
  const Dice& dice_;
};

kernel::ControllerGains<double> draw_gains(const ProfileHalf& half, const Dice& dice) {
  const double most = dice.draw(half.most);
  const double gain = dice.draw(half.position_gain);
  return {dice.draw(half.local_gain),
          dice.draw(half.local_limit),
          dice.draw(half.parent_gain),
          dice.draw(half.parent_limit),
          dice.draw(half.stiffness) + gain * kGainRate * kGainRate,
          dice.draw(half.damping) + gain * kGainRate,
          most > 0 ? 1 / std::max(most, 1e-6) : 0};
}

/// Of all that hangs from each joint, about an axis across it, with every joint straight.
std::vector<double> limb_inertias(const Ragdoll& ragdoll) {
  const std::size_t count = ragdoll.bodies.size();
  const Pose pose = pose_bodies(ragdoll, Vector::Zero(), std::vector(count, Rotation::Identity()));
  std::vector<double> inertias(count);
  for (int b = 1; b < std::ssize(pose); ++b) {
    const Body& body = ragdoll.bodies[b];
    for (int joint = b; joint > 0; joint = ragdoll.bodies[joint].parent) {
      inertias[joint] +=
          body.mass * (pose[b].position + body.com - pose[joint].position).squaredNorm() +
          body.inertia.trace() / 3;
    }
  }
  return inertias;
}

Vector sensor_place(SensorRule::Place at, const Ragdoll& ragdoll, int b) {
  if (at != SensorRule::kTip) {
    return at == SensorRule::kCentre ? ragdoll.bodies[b].com : Vector::Zero();
  }
  const auto child = std::ranges::find(ragdoll.bodies, b, &Body::parent);
  return child != ragdoll.bodies.end() ? child->anchor : Vector(2 * ragdoll.bodies[b].com);
}

Sensor draw_sensor(const SensorRule& rule, const Figure& figure, int b, const Dice& dice) {
  const auto channel = [&](const ChannelRule& own) {
    return SensorChannel{dice.draw(own.range), dice.draw(own.noise), dice.draw(own.bias)};
  };
  return {rule.name.text,
          b,
          sensor_place(rule.at, figure.ragdoll, b) + dice.draw(rule.offset) * figure.size,
          from_rotation_vector(dice.draw(rule.rotation) * kDegree),
          dice.draw(rule.bandwidth),
          channel(rule.acc),
          channel(rule.gyro)};
}

/// A rule that matches several bodies makes a sensor on each.
void add_sensors(const Job& job, const Fit& fit, const Dice& dice, Figure& figure) {
  static const std::vector<SensorRule> kEveryBody = [] {
    std::vector<SensorRule> rules(1);
    rules[0].body = {"*", ""};
    return rules;
  }();
  for (const SensorRule& rule : job.sensors.empty() ? kEveryBody : job.sensors) {
    const BodySet chosen = select_bodies(Selection{{rule.body.value_or(rule.name)}}, fit);
    for (int b = 0; b < std::ssize(figure.bodies); ++b) {
      if (!chosen[b]) {
        continue;
      }
      Sensor& sensor = figure.sensors.emplace_back(draw_sensor(rule, figure, b, dice));
      if (chosen.count() > 1 || job.sensors.empty()) {
        sensor.name += (sensor.name.empty() ? "" : ".") + figure.ragdoll.bodies[b].name;
      }
    }
    if (figure.sensors.size() > kernel::kMaxSensors) {
      throw InputError("{}: this is over the limit of {} sensors; remove some", rule.name.place,
                       kernel::kMaxSensors);
    }
  }
}

}  // namespace

BodyState Figure::state(int body) const {
  return bodies[body].state == BodyState::kInherit ? state(ragdoll.bodies[body].parent)
                                                   : bodies[body].state;
}

std::vector<Gains> apply_profile(const Profile& profile, const Ragdoll& ragdoll, const Dice& dice) {
  const kernel::ControllerModel<double> controller{draw_gains(profile.linear, dice),
                                                   draw_gains(profile.angular, dice)};
  const double strength = dice.draw(profile.motor_strength);
  const bool is_local = profile.space == Profile::kLocal;
  const std::vector<double> inertias = is_local ? limb_inertias(ragdoll) : std::vector<double>();
  std::vector<Gains> all;
  for (const Body& body : ragdoll.bodies) {
    Gains gains{body.kp, body.kd, body.torque_cap, controller, dice.draw(profile.blend_weight)};
    if (is_local) {
      gains.controller = {};
    }
    if (is_local && body.parent >= 0 && body.joint != Joint::kFixed) {
      const kernel::ControllerGains<double>& own = controller.angular;
      gains.kp = own.stiffness > 0 ? own.stiffness * inertias[all.size()] : gains.kp;
      gains.kd = own.damping > 0 ? own.damping * inertias[all.size()] : gains.kd;
      gains.torque_cap = own.slack > 0 ? 1 / own.slack : gains.torque_cap;
    }
    gains.kp *= strength;
    gains.kd *= strength;
    gains.torque_cap *= strength;
    all.push_back(gains);
  }
  return all;
}

Figure make_figure(const Job& job, const Fit& fit, const Dice& dice) {
  const std::size_t count = fit.ragdoll.bodies.size();
  Figure figure{fit.ragdoll,
                std::vector<BodySetup>(count),
                {},
                dice.draw(job.physics.gravity),
                dice.draw(job.size),
                job.heading(dice)};
  resize(figure.ragdoll, figure.size);
  const double whole_mass = figure.ragdoll.mass();
  std::vector<const Profile*> profiles(count, &job.controller);
  std::vector<bool> is_limited(count, true);
  for_each_ruled_body(job, fit, [&](const BodyRule& rule, int b) {
    Body& body = figure.ragdoll.bodies[b];
    const RuleApplier applier(rule, dice);
    applier.apply(body, &rule == &job.character ? whole_mass : body.mass);
    applier.apply(figure.bodies[b]);
    profiles[b] = rule.profile ? &job.profile(rule.profile->text) : profiles[b];
    is_limited[b] =
        rule.limits.value_or(rule.joint ? rule.joint != JointKind::kPoint : is_limited[b]);
  });
  if (figure.bodies[0].state == BodyState::kInherit) {
    figure.bodies[0].state = job.character.state.value_or(BodyState::kPowered);
  }

  const Profile* applied = nullptr;
  std::vector<Gains> gains;
  for (std::size_t b = 0; b < count; ++b) {
    if (std::exchange(applied, profiles[b]) != profiles[b]) {
      gains = apply_profile(*applied, figure.ragdoll, dice);
    }
    figure.bodies[b].gains = gains[b];
    if (!is_limited[b]) {
      remove_limits(figure.ragdoll.bodies[b]);
    }
  }
  if (job.stores(kernel::kImuAcc, kernel::kImuGyro)) {
    add_sensors(job, fit, dice, figure);
  }
  return figure;
}

void change_joints(const Job& job, Fit& fit) {
  const std::string layout = layout_name(fit.ragdoll);
  bool changed = false;
  for_each_ruled_body(job, fit, [&](const BodyRule& rule, int b) {
    Body& body = fit.ragdoll.bodies[b];
    constexpr Joint kJoints[] = {Joint::kBall, Joint::kBall, Joint::kHinge, Joint::kFixed};
    const Joint joint = rule.joint ? kJoints[static_cast<int>(*rule.joint)] : body.joint;
    if (b != 0 && (joint != body.joint || (joint == Joint::kHinge && rule.hinge_axis))) {
      change_joint(body, joint, mean_rotation(fit.motion, b), rule.hinge_axis);
      changed = true;
    }
  });
  if (changed) {
    fit.motion = kept_to_hinges(fit.ragdoll, fit.motion);
    fit.ragdoll.rig =
        layout_name(fit.ragdoll) == layout ? fit.ragdoll.rig : layout_name(fit.ragdoll);
  }
}

}  // namespace tumble
