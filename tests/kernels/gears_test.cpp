// Adaptive steps and a limp body's friction, against closed forms, through the CPU's launcher.
#include <cmath>

#include "kernels/cpu/launcher.h"
#include "tests/support/helpers.h"
#include "tests/support/rig.h"

namespace tumble::test {
namespace {

constexpr double kEarth = 9.81;
constexpr double kFps = 30;
constexpr int kAllSteps = 8;

/// One limp character's episode.
class LimpRun {
 public:
  LimpRun(const Ragdoll& ragdoll, const Setting& setting, const StartState& start)
      : rig_(make_topology(ragdoll)), numbers_(make_record(*rig_, ragdoll, setting, start)) {
    record().world->lost_distance = HUGE_VALF;
  }

  kernel::Record<float> record() { return kernel::view_record(*rig_, numbers_.data()); }

  void run(double seconds) {
    const kernel::EpisodeSpec spec{.reference = {},
                                   .end_interval = std::ssize(intervals_),
                                   .frames = static_cast<int>(std::lround(seconds * kFps))};
    kernel::Batch batch{.rig = rig_.get(),
                        .settings = settings,
                        .episodes = 1,
                        .records = numbers_.data(),
                        .specs = &spec,
                        .intervals = intervals_.data(),
                        .ramps = ramps_.data(),
                        .actions = nullptr,
                        .results = &result};
    for (const int output :
         {kernel::kBodyPos, kernel::kBodyVel, kernel::kBodyAngVel, kernel::kGroundForce}) {
      rows_[output].resize(std::size_t{3} * spec.frames * rig_->bodies);
      batch.outputs[output] = rows_[output].data();
    }
    kernel::cpu::run(batch, kernel::cpu::instruction_sets().front());
  }

  /// After so many frames.
  Vector at(kernel::Output output, int frames, int body = 0) const {
    const float* v = &rows_[output].at(std::size_t{3} * ((frames - 1) * rig_->bodies + body));
    return {v[0], v[1], v[2]};
  }
  Vector last(kernel::Output output) const { return at(output, result.frames); }
  double share_of_steps() const { return 1 - 1.0 * result.steps_saved / result.frames / kAllSteps; }

  /// Sets one number of the record at a step.
  void change(const float& number, float value, int step) {
    intervals_.push_back({step, step + 1, std::ssize(ramps_), std::ssize(ramps_) + 1});
    ramps_.push_back({static_cast<int>(&number - numbers_.data()), value, 0});
  }

  kernel::StepSettings settings{.adaptive = true};
  kernel::EpisodeResult result;

 private:
  std::unique_ptr<kernel::Topology> rig_;
  std::vector<float> numbers_;
  std::vector<kernel::RampInterval> intervals_;
  std::vector<kernel::ParameterRamp> ramps_;
  std::vector<float> rows_[kernel::kOutputCount];
};

Ragdoll lone(const Shape& shape) {
  Ragdoll ragdoll;
  add_body(ragdoll, -1, Joint::kFree, Vector::Zero(), shape, 10);
  return ragdoll;
}

LimpRun sliding_block(double speed, double friction) {
  const Ragdoll block = lone(box({0.3, 0.3, 0.05}));
  StartState start = at_rest(block, {0, 0, 0.05});
  start.velocity = {speed, 0, 0};
  return {block, {kEarth, friction}, start};
}

TEST(Gears, ABlockSlidesItsDistanceAndSleepsUnderItsWeight) {
  for (const double speed : {1.0, 4.0}) {
    LimpRun block = sliding_block(speed, 0.4);
    block.run(3);
    // Semi-implicit Euler falls short by h/2 for each m/s that it loses, and friction is good to
    // 1%.
    const double distance = speed * speed / (2 * 0.4 * kEarth);
    EXPECT_NEAR(block.last(kernel::kBodyPos).x(), distance, 0.017 + 0.01 * distance);
    const double lost = speed - block.at(kernel::kBodyVel, 6).x();
    EXPECT_NEAR(lost / (0.4 * kEarth * 6 / kFps), 1, 0.01);
    EXPECT_EQ(block.last(kernel::kBodyVel), Vector::Zero());
    EXPECT_NEAR((block.last(kernel::kGroundForce) - Vector(0, 0, 10 * kEarth)).norm(), 0, 0.1);
    EXPECT_EQ(block.result.gear_state.gear, kernel::kAsleep);
    EXPECT_LT(block.share_of_steps(), 0.3);
  }
}

TEST(Gears, WithoutThemEveryStepIsTakenAndNothingSleeps) {
  LimpRun block = sliding_block(1, 0.4);
  block.settings.adaptive = false;
  block.run(2);
  EXPECT_EQ(block.result.steps_saved, 0);
  EXPECT_NEAR(block.last(kernel::kBodyPos).x(), 1 / (2 * 0.4 * kEarth), 0.003);
}

TEST(Gears, ASlowSlideOnIceGoesOn) {
  LimpRun block = sliding_block(0.005, 0);
  block.run(4);
  EXPECT_NEAR(block.last(kernel::kBodyPos).x(), 0.02, 1e-4);
}

TEST(Gears, FlightTakesEveryStep) {
  const Ragdoll ball = lone(sphere(Vector::Zero(), 0.1));
  StartState start = at_rest(ball, {0, 0, 5});
  start.velocity = {0, 0, 2};
  LimpRun thrown(ball, {kEarth}, start);
  thrown.run(1);
  EXPECT_EQ(thrown.result.steps_saved, 0);
  EXPECT_NEAR(thrown.last(kernel::kBodyPos).z(), 5 + 2 - kEarth / 2 * (1 + 1 / 240.0), 1e-4);
}

TEST(Gears, ASleeperWakesForTheVeryStepOfAnEvent) {
  LimpRun block = sliding_block(0, 0);
  block.settings.features.pushes = true;
  const kernel::Push<float>& push = block.record().drive[0].push;
  block.change(push.force.x, 20, 500);
  block.change(push.count, 1, 501);
  block.change(push.count, 0, 561);
  block.run(3);
  EXPECT_EQ(block.at(kernel::kBodyVel, 62), Vector::Zero());
  double impulse = 20.0 * 60 / 240;
  for (int frames = 63; frames <= 90; ++frames) {
    impulse += block.at(kernel::kGroundForce, frames).x() / kFps;
  }
  EXPECT_NEAR(block.last(kernel::kBodyVel).x(), impulse / 10, 1e-4);
  EXPECT_LT(block.share_of_steps(), 0.3);
}

/// A rod on a hinge, on top of a heavy base.
LimpRun hinged_rod(double angle, double length, double damping = 0) {
  Ragdoll stand;
  add_body(stand, -1, Joint::kFree, Vector::Zero(), box({0.5, 0.5, 0.05}), 1000);
  Body& rod = add_body(stand, 0, Joint::kBall, {0, 0, 1.5}, sphere({0, 0, length}, 0.01), 1);
  rod.damping = damping;
  const Rotation tilt(Eigen::AngleAxisd(angle, Vector::UnitY()));
  return {stand, {kEarth, 1}, at_rest(stand, {0, 0, 0.05}, {Rotation::Identity(), tilt})};
}

TEST(Gears, APendulumKeepsItsPeriodAndItsSwing) {
  constexpr double kAngle = 0.1;
  LimpRun pendulum = hinged_rod(kAngle, -1);
  pendulum.run(10);
  const double rate = std::sqrt(kEarth) * (1 - kAngle * kAngle / 16);
  for (int frames = 1; frames <= 300; ++frames) {
    ASSERT_NEAR(pendulum.at(kernel::kBodyAngVel, frames, 1).y(),
                -kAngle * rate * std::sin(rate * frames / kFps), 0.02 * kAngle * rate);
  }
  EXPECT_LT(pendulum.share_of_steps(), 0.2);
}

TEST(Gears, WhatIsTopplingDoesNotSleep) {
  LimpRun rod = hinged_rod(0.005, 1);
  rod.run(1);
  const double rate = std::sqrt(kEarth);
  const double expected = 0.005 * rate * std::sinh(rate);
  EXPECT_NEAR(rod.at(kernel::kBodyAngVel, 30, 1).y(), expected, 0.03 * expected);
}

TEST(LimpFriction, ARollingBallSlowsByItsResistance) {
  const Ragdoll ball = lone(sphere(Vector::Zero(), 0.1));
  StartState start = at_rest(ball, {0, 0, 0.1});
  start.velocity = {1, 0, 0};
  start.angular_velocity[0] = {0, 10, 0};
  for (const float scale : {0.0F, 1.0F}) {
    LimpRun rolling(ball, {kEarth, 1}, start);
    rolling.settings.limp_friction = scale;
    rolling.run(2);
    const double slowing = scale * 5 / 7 * 0.1 * kEarth;
    const double lost = rolling.at(kernel::kBodyVel, 5).x() - rolling.at(kernel::kBodyVel, 20).x();
    EXPECT_NEAR(lost, slowing / 2, 0.015);
    EXPECT_EQ(rolling.last(kernel::kBodyVel).norm() == 0, scale > 0);
  }
}

TEST(LimpFriction, AJointHoldsATorqueUnderItsFrictionAndYieldsToMore) {
  // The friction is 0.6 N·m, which the rod's weight reaches at 0.061 rad.
  for (const double angle : {0.04, 0.2}) {
    LimpRun pendulum = hinged_rod(angle, -1, 1);
    pendulum.run(0.5);
    const double omega = pendulum.at(kernel::kBodyAngVel, 15, 1).norm();
    EXPECT_TRUE(angle < 0.061 ? omega < 0.002 : omega > 0.1) << omega;
  }
}

}  // namespace
}  // namespace tumble::test
