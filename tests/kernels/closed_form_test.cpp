// The step against results that can be worked out by hand.
#include "host/model/joint_range.h"
#include "host/source/source.h"
#include "tests/support/helpers.h"
#include "tests/support/rig.h"

namespace tumble::test {
namespace {

using kernel::Drive;
constexpr double kG = 9.81;

Ragdoll block(double mass = 10) {
  Ragdoll ragdoll;
  add_body(ragdoll, -1, Joint::kFree, Vector::Zero(), box({0.3, 0.3, 0.05}), mass);
  return ragdoll;
}

/// A bob of 1 kg, half a metre below a joint that a heavy block holds 2 m up. The joint's Z is the
/// world's Y for a hinge, and runs along the rod for a ball.
Ragdoll pendulum(Joint joint) {
  Ragdoll ragdoll;
  add_body(ragdoll, -1, Joint::kFree, Vector::Zero(), box({3, 3, 0.05}), 1e4);
  Body& bob = add_body(ragdoll, 0, joint, {0, 0, 2}, sphere({0, 0, -0.5}, 0.1), 1);
  if (joint == Joint::kHinge) {
    bob.parent_frame = bob.child_frame = rotation_between(Vector::UnitZ(), Vector::UnitY());
  }
  return ragdoll;
}
constexpr double kBobInertia = 0.25 + 0.4 * 0.01;
const Vector kOnFloor(0, 0, 0.05);

std::vector<Rotation> swung(const Vector& rotation_vector) {
  return {Rotation::Identity(), from_rotation_vector(rotation_vector)};
}

double bob_angle(const Rig& rig) {
  return to_rotation_vector(rig.rotation(0).conjugate() * rig.rotation(1)).y();
}

TEST(FreeFall, FollowsSemiImplicitEulerExactly) {
  const Ragdoll human = load_source(kWalk, Job())->fit.ragdoll;
  Rig rig(human, {}, at_rest(human, {0, 0, 20}));
  rig.run(1);
  for (int b = 0; b < 16; ++b) {
    EXPECT_LT((rig.velocity(b) - Vector(0, 0, -kG)).norm(), 1e-5);
  }
  EXPECT_NEAR(rig.position(0).z(), 20 - kG / 2 * (1 + 1.0 / 240), 1e-5);
}

class EachJoint : public testing::TestWithParam<Joint> {};
INSTANTIATE_TEST_SUITE_P(, EachJoint, testing::Values(Joint::kBall, Joint::kHinge),
                         [](const auto& own) { return name(own.param); });

TEST_P(EachJoint, PendulumHasItsPeriodAndKeepsItsAmplitude) {
  const Ragdoll ragdoll = pendulum(GetParam());
  constexpr double kAmplitude = 0.3;
  Rig rig(ragdoll, {kG, 1}, at_rest(ragdoll, kOnFloor, swung({0, kAmplitude, 0})));
  std::vector<double> crossings;
  double widest = 0;
  for (int step = 0; crossings.size() < 6 && step < 4000; ++step) {
    const double before = bob_angle(rig);
    rig.step();
    if (before > 0 && bob_angle(rig) <= 0) {
      crossings.push_back((step + before / (before - bob_angle(rig))) / 240);
    }
    widest = crossings.size() == 5 ? std::max(widest, bob_angle(rig)) : widest;
  }
  ASSERT_EQ(crossings.size(), 6);
  const double period =
      4 * std::sqrt(kBobInertia / (kG * 0.5)) * std::comp_ellint_1(std::sin(kAmplitude / 2));
  EXPECT_NEAR((crossings[5] - crossings[0]) / 5, period, 3e-4 * period);
  EXPECT_NEAR(widest, kAmplitude, 0.002);
}

TEST_P(EachJoint, MotorHasTheStepResponseOfADampedSpring) {
  Ragdoll ragdoll = pendulum(GetParam());
  constexpr double kFrequency = 10;
  constexpr double kRatio = 0.3;
  ragdoll.bodies[1].kp = kBobInertia * kFrequency * kFrequency;
  ragdoll.bodies[1].kd = kBobInertia * 2 * kRatio * kFrequency;
  ragdoll.bodies[1].torque_cap = 1e3;
  Rig rig(ragdoll, {0, 0}, at_rest(ragdoll, {0, 0, 5}), {Drive::kPowered, 4800});
  rig.hold(pose_bodies(ragdoll, {0, 0, 5}, swung({0, 0.2, 0})));
  const double ringing = kFrequency * std::sqrt(1 - kRatio * kRatio);
  for (int i = 1; i <= 20; ++i) {
    rig.run(0.05);
    const double t = 0.05 * i;
    const double left =
        std::exp(-kRatio * kFrequency * t) *
        (std::cos(ringing * t) + kRatio * kFrequency / ringing * std::sin(ringing * t));
    EXPECT_NEAR(bob_angle(rig), 0.2 * (1 - left), 4e-4) << t;
  }
}

TEST_P(EachJoint, VeryStiffMotorSettlesWithoutRinging) {
  Ragdoll ragdoll = pendulum(GetParam());
  ragdoll.bodies[1].kp = 1e6;
  ragdoll.bodies[1].kd = 1e4;
  ragdoll.bodies[1].torque_cap = 1e6;
  Rig rig(ragdoll, {0, 0}, at_rest(ragdoll, {0, 0, 5}), {Drive::kPowered});
  rig.hold(pose_bodies(ragdoll, {0, 0, 5}, swung({0, 0.2, 0})));
  for (int step = 0; step < 48; ++step) {
    rig.step();
    EXPECT_LT(bob_angle(rig), 0.2001);
  }
  EXPECT_NEAR(bob_angle(rig), 0.2, 1e-4);
}

TEST_P(EachJoint, CappedMotorHoldsTheBobWhereItsTorqueRunsOut) {
  Ragdoll ragdoll = pendulum(GetParam());
  constexpr double kCap = 2;
  ragdoll.bodies[1].kp = 2000;
  ragdoll.bodies[1].kd = 100;
  ragdoll.bodies[1].torque_cap = kCap;
  ragdoll.bodies[1].damping = 1.5;
  Rig rig(ragdoll, {kG, 1}, at_rest(ragdoll, kOnFloor), {Drive::kPowered});
  rig.hold(pose_bodies(ragdoll, kOnFloor, swung({0, 1.5, 0})));
  for (int step = 0; step < 1200; ++step) {
    rig.step();
    ASSERT_NEAR(rig.motor_torque(1).norm(), kCap, 0.01 * kCap) << step;
  }
  EXPECT_NEAR(bob_angle(rig), std::asin(kCap / (kG * 0.5)), 2e-3);
}

TEST_P(EachJoint, CapCoversTheDamperToo) {
  Ragdoll ragdoll = pendulum(GetParam());
  ragdoll.bodies[1].kd = 500;
  ragdoll.bodies[1].torque_cap = 3;
  StartState start = at_rest(ragdoll, {0, 0, 5});
  start.angular_velocity[1] = {0, 5, 0};
  Rig rig(ragdoll, {0, 0}, start, {Drive::kPowered});
  rig.hold(start.pose);
  rig.run(0.2);
  EXPECT_NEAR(rig.angular_velocity(1).y(), 5 - 0.2 * 3 / kBobInertia, 0.03);
}

TEST(Limits, HingeRestsOnItsLimit) {
  Ragdoll ragdoll = pendulum(Joint::kHinge);
  ragdoll.bodies[1].twist_limit = {0.5, 2};
  Rig rig(ragdoll, {kG, 1}, at_rest(ragdoll, kOnFloor, swung({0, 1.9, 0})));
  double least = 2;
  for (int step = 0; step < 480; ++step) {
    rig.step();
    least = std::min(least, bob_angle(rig));
  }
  EXPECT_GT(least, 0.5 - 0.2 * kDegree);
  EXPECT_NEAR(bob_angle(rig), 0.5, 0.02 * kDegree);
}

TEST(Limits, BallThrownAnyWayReachesItsLimitsAndStaysWithin) {
  EXPECT_TRUE(rc::check([] {
    Random random;
    Ragdoll ragdoll = block(1e4);
    Body& ball = add_body(ragdoll, 0, Joint::kBall, {0, 0, 2}, sphere(Vector::Zero(), 0.3), 1);
    ball.swing_limit = {random.between(0.4, 1.6), random.between(0.4, 1.6)};
    ball.twist_limit = {-random.between(0.2, 1), random.between(0.2, 1)};
    Body narrower = ball;
    narrower.swing_limit = {ball.swing_limit[0] - 0.01, ball.swing_limit[1] - 0.01};
    narrower.twist_limit = {ball.twist_limit[0] + 0.01, ball.twist_limit[1] - 0.01};
    StartState start = at_rest(ragdoll, {0, 0, 5});
    start.angular_velocity[1] = random.vector(1).normalized() * 8;
    Rig rig(ragdoll, {0, 0}, start);
    bool reached = false;
    for (int step = 0; step < 120; ++step) {
      rig.step();
      const Rotation local = rig.rotation(0).conjugate() * rig.rotation(1);
      RC_ASSERT(limit_overshoot(ball, local) < 0.5 * kDegree);
      reached = reached || limit_overshoot(narrower, local) > 0;
    }
    RC_ASSERT(reached);
  }));
}

TEST(Flight, KeepsMomentumExactlyAndAngularMomentumAsTheStepShrinks) {
  const auto source = load_source(kWalk, Job());
  const Ragdoll& human = source->fit.ragdoll;
  StartState start = at_rest(human, {0, 0, 50}, source->fit.motion.rotations(9));
  for (int b = 0; b < 16; ++b) {
    start.angular_velocity[b] = Vector(3 + 2 * std::sin(b), 2 * std::cos(2 * b), 1);
  }
  const auto drift = [&](float rate) {
    Rig rig(human, {0, 0}, start, {Drive::kUnpowered, rate});
    const Vector momentum = rig.momentum();
    const auto about_pelvis = [&] {
      return Vector(rig.angular_momentum() - Vector(0, 0, 50).cross(momentum));
    };
    const Vector angular = about_pelvis();
    rig.run(1);
    EXPECT_LT((rig.momentum() - momentum).norm(), 1e-6);
    return (about_pelvis() - angular).norm() / angular.norm();
  };
  const double coarse = drift(240);
  EXPECT_LT(coarse, 1e-3);
  EXPECT_LT(drift(2400), coarse / 5);
}

/// A slope is a level floor with gravity tilted, here along a direction that is not an axis.
double slide_speed(double friction, double slope) {
  const Ragdoll ragdoll = block();
  Rig rig(ragdoll, {kG, friction}, at_rest(ragdoll, kOnFloor));
  const double along = kG * std::sin(std::atan(slope));
  rig.c.world->gravity = {0.6 * along, 0.8 * along, -kG * std::cos(std::atan(slope))};
  rig.run(0.5);
  const Vector early = rig.velocity(0);
  rig.run(1);
  EXPECT_NEAR(rig.position(0).z(), 0.05, 1e-4);
  EXPECT_NEAR(rig.velocity(0).x() * 0.8, rig.velocity(0).y() * 0.6, 1e-3);
  return (rig.velocity(0) - early).norm() + (slope < friction ? rig.velocity(0).norm() : 0);
}

TEST(Friction, BlockHoldsJustUnderTheLimitAndSlidesJustOver) {
  for (const double friction : {0.2, 0.5, 1.0}) {
    EXPECT_LT(slide_speed(friction, 0.98 * friction), 1e-4);
    for (const double slope : {1.02 * friction, 1.5 * friction}) {
      const double expected = kG * (slope - friction) / std::hypot(1, slope);
      EXPECT_NEAR(slide_speed(friction, slope), expected, 0.02 * expected) << friction;
    }
  }
}

TEST(Friction, ThrownBlockStopsAtItsBrakingDistance) {
  StartState start = at_rest(block(), kOnFloor);
  start.velocity = {3, 0, 0};
  Rig rig(block(), {kG, 0.5}, start);
  rig.run(1);
  EXPECT_NEAR(rig.position(0).x(), 9 / kG - 3.0 / 480, 0.005);
  EXPECT_NEAR(rig.ground_force(0).z(), 10 * kG, 0.01);
}

TEST(Friction, SlidingBallEndsRollingAtFiveSeventhsOfItsSpeed) {
  Ragdoll ball;
  add_body(ball, -1, Joint::kFree, Vector::Zero(), sphere(Vector::Zero(), 0.2), 5);
  StartState start = at_rest(ball, {0, 0, 0.2});
  start.velocity = {2.1, 0, 0};
  Rig rig(ball, {kG, 0.4}, start);
  rig.run(1);
  EXPECT_NEAR(rig.velocity(0).x(), 1.5, 1e-3);
  EXPECT_NEAR(rig.angular_velocity(0).y(), 1.5 / 0.2, 1e-2);
}

TEST(SelfCollision, BobsMeetWithoutPassingAndShareTheirMomentum) {
  Ragdoll ragdoll = pendulum(Joint::kHinge);
  Body second = ragdoll.bodies[1];
  second.anchor.x() = 0.2;
  ragdoll.bodies.push_back(second);
  ragdoll.shapes.push_back(ragdoll.shapes[1]);
  ragdoll.shapes[2].body = 2;
  StartState start = at_rest(ragdoll, {0, 0, 5}, swung({0, 0.1, 0}));
  start.angular_velocity[1] = {0, -2, 0};
  for (const bool collides : {true, false}) {
    Rig rig(ragdoll, {0, 0}, start, {.self_collision = collides});
    rig.run(0.15);
    EXPECT_NEAR(rig.angular_velocity(1).y(), collides ? -1 : -2, 0.02);
    EXPECT_NEAR(rig.angular_velocity(2).y(), collides ? -1 : 0, 0.02);
    EXPECT_EQ((rig.com(1) - rig.com(2)).norm() > 0.199, collides);
  }
}

TEST(Controller, HangsBelowItsTargetByGravityOverStiffnessAtAnyRate) {
  for (const float rate : {120.0F, 240.0F, 480.0F}) {
    const Setting conditions{kG, 0, {{0, 0, 0, 0, 100, 20, 0}, {0, 0, 0, 0, 100, 20, 0}}};
    Rig rig(block(), conditions, at_rest(block(), {1, 0, 5}), {Drive::kPowered, rate});
    const Rotation tilted = from_rotation_vector({0.3, -0.5, 0.2});
    rig.hold({{{0, 0, 5}, tilted}});
    rig.run(0.2);
    // Critically damped at 10 rad/s.
    EXPECT_NEAR(rig.position(0).x(), 3 * std::exp(-2), 0.03);
    rig.run(3);
    const double implicit = 1 + (20 + 100 / rate) / rate;
    EXPECT_NEAR(rig.position(0).z(), 5 - kG / 100 * implicit, 1e-5);
    EXPECT_LT(rig.rotation(0).angularDistance(tilted), 1e-5);
    EXPECT_NEAR(rig.assist_force(0).z(), 10 * kG, 1e-3);
  }
}

TEST(Controller, FeedsTheClipsAccelerationForwardWithinItsLimits) {
  Ragdoll ragdoll = block();
  add_body(ragdoll, 0, Joint::kBall, {0, 0, 1}, sphere(Vector::Zero(), 0.1), 2);
  const Setting conditions{0, 0, {{0.5, 3, 0.25, 100, 0, 0, 0}, {}}};
  Rig rig(ragdoll, conditions, at_rest(ragdoll, {0, 0, 5}), {Drive::kPowered});
  rig.hold(at_rest(ragdoll, {0, 0, 5}).pose);
  rig.c.target[0].acceleration.linear = {2, 0, 0};
  rig.c.target[1].acceleration.linear = {2, 8, 0};
  rig.step();
  EXPECT_LT((rig.assist_force(0) - Vector(10 * 2 * 0.5, 0, 0)).norm(), 1e-9);
  EXPECT_LT((rig.assist_force(1) - Vector(2 * 2 * 0.25, 2 * 3 * 0.5, 0)).norm(), 1e-9);
}

}  // namespace
}  // namespace tumble::test
