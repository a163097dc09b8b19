// Contact rows with a normal and a compliance, against closed forms.
#include "host/devices/gpu.h"
#include "host/sim/backend.h"
#include "host/sim/batch.h"
#include "host/source/source.h"
#include "kernels/cpu/launcher.h"
#include "kernels/cuda/launcher.h"
#include "tests/support/helpers.h"
#include "tests/support/rig.h"

namespace tumble::test {
namespace {

constexpr double kGravity = 9.81;
constexpr double kMass = 5;
constexpr double kRadius = 0.2;

Ragdoll one_body(const Shape& shape) {
  Ragdoll ragdoll;
  add_body(ragdoll, -1, Joint::kFree, Vector::Zero(), shape, kMass);
  return ragdoll;
}

/// It falls away along a direction that is not an axis.
struct Slope {
  explicit Slope(double angle)
      : tilt(from_rotation_vector(Vector(-0.8, 0.6, 0) * angle)),
        normal(tilt * Vector::UnitZ()),
        downhill(tilt * Vector(0.6, 0.8, 0)) {}

  Rotation tilt;
  Vector normal, downhill;
};

void set_ground(Rig& rig, const Vector& normal, double stiffness = 0, double damping = 0,
                double thickness = 1) {
  rig.settings.features.surfaces = rig.settings.features.slope = true;
  rig.c.world->ground = {{normal.x(), normal.y(), normal.z()}, thickness};
  rig.c.extras[0].contact_stiffness = stiffness;
  rig.c.extras[0].contact_damping = damping;
}

TEST(GeneralGround, BlockHoldsOnAGentleSlopeAndSlidesDownASteepOne) {
  constexpr double kFriction = 0.5;
  const Ragdoll block = one_body(box({0.3, 0.3, 0.05}));
  for (const double gradient : {0.49, 0.52, 0.8}) {
    const double angle = std::atan(gradient);
    const Slope slope(angle);
    Rig rig(block, {kGravity, kFriction}, at_rest(block, slope.normal * 0.05, {slope.tilt}));
    set_ground(rig, slope.normal);
    rig.run(0.5);
    const Vector early = rig.velocity(0);
    rig.run(1);
    const double gain = std::max(0.0, kGravity * (std::sin(angle) - kFriction * std::cos(angle)));
    EXPECT_LT((rig.velocity(0) - early - slope.downhill * gain).norm(), 0.02 * gain + 1e-4);
    EXPECT_EQ(rig.velocity(0).norm() < 1e-3, gradient < kFriction);
    EXPECT_NEAR(rig.position(0).dot(slope.normal), 0.05, 1e-4);
    EXPECT_NEAR(rig.ground_force(0).dot(slope.normal), kMass * kGravity * std::cos(angle), 0.05);
  }
}

TEST(GeneralGround, BallRollsDownASlopeAtFiveSeventhsOfASlide) {
  const Ragdoll ball = one_body(sphere(Vector::Zero(), kRadius));
  const Slope slope(0.3);
  Rig rig(ball, {kGravity, 0.8}, at_rest(ball, slope.normal * kRadius));
  set_ground(rig, slope.normal);
  rig.run(1);
  const double speed = 5.0 / 7 * kGravity * std::sin(0.3);
  EXPECT_LT((rig.velocity(0) - slope.downhill * speed).norm(), 2e-3);
  EXPECT_NEAR(rig.angular_velocity(0).norm(), speed / kRadius, 2e-2);
}

TEST(GeneralGround, BallSinksIntoSoftGroundByWeightOverStiffnessAtAnyRate) {
  const Ragdoll ball = one_body(sphere(Vector::Zero(), kRadius));
  for (const float rate : {120.0F, 240.0F, 960.0F}) {
    for (const double stiffness : {2e3, 1e5}) {
      Rig rig(ball, {kGravity, 1}, at_rest(ball, {0, 0, kRadius}), {.step_rate = rate});
      set_ground(rig, Vector::UnitZ(), stiffness, std::sqrt(stiffness * kMass));
      rig.run(2);
      const double depth = kMass * kGravity / stiffness;
      EXPECT_NEAR(kRadius - rig.position(0).z(), depth, 1e-3 * depth) << rate;
    }
  }
}

TEST(GeneralGround, ASecondSpringJoinsInOnceTheCoveringIsFlat) {
  constexpr double kStiffness = 2e3;
  constexpr double kThickness = 0.01;
  const Ragdoll ball = one_body(sphere(Vector::Zero(), kRadius));
  for (const float rate : {120.0F, 960.0F}) {
    Rig rig(ball, {kGravity, 1}, at_rest(ball, {0, 0, kRadius}), {.step_rate = rate});
    set_ground(rig, Vector::UnitZ(), kStiffness, 200, kThickness);
    rig.run(2);
    const double depth =
        kThickness + (kMass * kGravity - kStiffness * kThickness) / (7 * kStiffness);
    EXPECT_NEAR(kRadius - rig.position(0).z(), depth, 1e-5) << rate;
  }
}

TEST(GeneralGround, BallSetOnSoftGroundMovesAsADampedSpring) {
  constexpr double kFrequency = 20;
  constexpr double kRatio = 0.2;
  const Ragdoll ball = one_body(sphere(Vector::Zero(), kRadius));
  Rig rig(ball, {kGravity, 1}, at_rest(ball, {0, 0, kRadius}), {.step_rate = 4800});
  set_ground(rig, Vector::UnitZ(), kMass * kFrequency * kFrequency,
             kMass * 2 * kRatio * kFrequency);
  const double ringing = kFrequency * std::sqrt(1 - kRatio * kRatio);
  const double depth = kGravity / (kFrequency * kFrequency);
  for (int i = 1; i <= 20; ++i) {
    rig.run(0.025);
    const double t = 0.025 * i;
    const double left =
        std::exp(-kRatio * kFrequency * t) *
        (std::cos(ringing * t) + kRatio * kFrequency / ringing * std::sin(ringing * t));
    EXPECT_NEAR(kRadius - rig.position(0).z(), depth * (1 - left), 0.01 * depth) << t;
  }
}

/// Humanoids that fall onto their own slopes, some of them with a soft covering.
HostBatch falls_on_slopes() {
  const Job job =
      load_job({"drop",
                "",
                {{"duration", "0.7", ""}, {"floor.stiffness", "{ choice = [0, 2e4] }", ""}},
                {kWalk}});
  const auto source = load_source(kWalk, job);
  std::vector<Episode> episodes(5);
  for (int number = 0; number < 5; ++number) {
    episodes[number] = EpisodeMaker(job).make(source, number);
  }
  HostBatch batch = make_batch(job, episodes);
  batch.settings.features.slope = true;
  const std::ptrdiff_t size = kernel::tile_size(*batch.topology).record;
  for (int lane = 0; lane < 5; ++lane) {
    const Eigen::Vector3f normal = Slope(0.05 * lane).normal.cast<float>();
    kernel::view_record(*batch.topology, batch.records.data() + lane * size)
        .world->ground.normal = {normal.x(), normal.y(), normal.z()};
  }
  return batch;
}

std::vector<float> forces_on_cpu(const HostBatch& inputs, const kernel::cpu::InstructionSet& set) {
  std::vector<float> forces(inputs.rows * 3 * inputs.topology->bodies);
  std::vector<kernel::EpisodeResult> results(inputs.specs.size());
  kernel::Batch batch = inputs.view();
  batch.outputs[kernel::kGroundForce] = forces.data();
  batch.results = results.data();
  kernel::cpu::run(batch, set);
  return forces;
}

TEST(GeneralGround, EveryInstructionSetGivesTheSameBits) {
  const HostBatch inputs = falls_on_slopes();
  const std::vector<float> expected = forces_on_cpu(inputs, kernel::cpu::instruction_sets().back());
  EXPECT_GT(std::ranges::max(expected), 100);
  for (const kernel::cpu::InstructionSet& set : kernel::cpu::instruction_sets()) {
    EXPECT_TRUE(forces_on_cpu(inputs, set) == expected) << set.name;
  }
}

TEST(GeneralGround, BothMappingsOnAGpuGiveTheCpusBits) {
  if (!find_gpu().is_usable()) {
    GTEST_SKIP() << find_gpu().problem;
  }
  const HostBatch inputs = falls_on_slopes();
  const std::vector<float> expected = forces_on_cpu(inputs, kernel::cpu::instruction_sets().back());
  kernel::cuda::Extent extent{.reference_floats = inputs.references.size(), .rows = inputs.rows};
  extent.wanted[kernel::kGroundForce] = true;
  for (const int team : {1, kernel::cuda::kTeam}) {
    const kernel::cuda::DeviceBatch batch(0, inputs.view(), extent, team);
    const auto forces = batch.read_rows(kernel::kGroundForce, 0, inputs.rows);
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), forces.get())) << team;
  }
}

}  // namespace
}  // namespace tumble::test
