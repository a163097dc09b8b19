#include "host/core/files.h"
#include "host/fit/fit.h"
#include "host/import/bvh/bvh.h"
#include "host/model/humanoid.h"
#include "host/model/joint_range.h"
#include "tests/support/motions.h"

namespace tumble::test {
namespace {

Pose pose_of(const Fit& fit, int key) {
  return pose_bodies(fit.ragdoll, fit.motion.root(key), fit.motion.rotations(key));
}

TEST(Mass, CapsuleInertiaAgreesWithASumOverItsVolume) {
  Ragdoll ragdoll{"", {Body()}, {capsule_between(0, {0, 0, -0.2}, {0, 0, 0.2}, 0.1)}, {}};
  set_mass(ragdoll, 0, 3);
  double whole = 0;
  double across = 0;
  double along = 0;
  for (int slice = 0; slice < 6000; ++slice) {
    const double z = -0.3 + (slice + 0.5) * 1e-4;
    const double r2 = 0.01 - std::pow(std::max(std::abs(z) - 0.2, 0.0), 2);
    whole += r2;
    across += r2 * (r2 / 4 + z * z);
    along += r2 * r2 / 2;
  }
  EXPECT_NEAR(volume(ragdoll.shapes[0]), whole * 1e-4 * std::numbers::pi, 1e-8);
  EXPECT_NEAR(ragdoll.bodies[0].inertia(0, 0), 3 * across / whole, 1e-7);
  EXPECT_NEAR(ragdoll.bodies[0].inertia(2, 2), 3 * along / whole, 1e-7);
}

TEST(Humanoid, SampleWalkIsReadAsItWasMade) {
  const Fit fit = fit_walk();
  EXPECT_EQ(fit.calibration.metres_per_unit.value, 0.01);
  EXPECT_EQ(fit.calibration.up.value.name(), "y");
  EXPECT_NEAR(fit.calibration.floor.value, 0, 0.3);
  EXPECT_EQ(fit.calibration.first_row.value, 0);
  const std::vector<Body>& bodies = fit.ragdoll.bodies;
  EXPECT_LT((bodies[humanoid::kLeftThigh].anchor - Vector(0, 0.095, -0.05)).norm(), 1e-6);
  EXPECT_LT((bodies[humanoid::kRightForearm].anchor - Vector(0, -0.29, 0)).norm(), 1e-6);
  EXPECT_NEAR(fit.ragdoll.mass(), 72, 1);
  EXPECT_NEAR(bodies[humanoid::kLeftThigh].mass / fit.ragdoll.mass(), 0.1416, 1e-9);
}

TEST(Humanoid, WalksForwardOnFlatSolesWithJointsBentTheRightWay) {
  const Fit fit = fit_walk();
  EXPECT_GT(fit.motion.root(150).x(), 5);
  const Pose stance = pose_of(fit, 8);
  EXPECT_LT(stance[humanoid::kLeftFoot].rotation.angularDistance(Rotation::Identity()),
            1 * kDegree);
  EXPECT_NEAR(lowest_point(fit.ragdoll, stance), 0, 0.002);
  for (int key = 0; key < fit.motion.keys(); ++key) {
    for (const humanoid::Limb& limb : humanoid::kLimbs) {
      const JointAngles angles =
          joint_angles(fit.ragdoll.bodies[limb.lower()], fit.motion.rotation(key, limb.lower()));
      EXPECT_GT(angles.twist, 0);
      EXPECT_LT(angles.swing.norm(), 1e-6);
    }
  }
}

TEST(Humanoid, LimitsAreAnatomical) {
  const Ragdoll ragdoll = fit_walk().ragdoll;
  const auto allows = [&](int left, const Vector& degrees) {
    const Vector mirrored(-degrees.x(), degrees.y(), -degrees.z());
    const bool own =
        limit_overshoot(ragdoll.bodies[left], from_rotation_vector(degrees * kDegree)) == 0;
    EXPECT_EQ(
        limit_overshoot(ragdoll.bodies[left + 3], from_rotation_vector(mirrored * kDegree)) == 0,
        own);
    return own;
  };
  using namespace humanoid;
  EXPECT_TRUE(allows(kLeftThigh, {0, -105, 0}));
  EXPECT_FALSE(allows(kLeftThigh, {0, 50, 0}));
  EXPECT_TRUE(allows(kLeftThigh, {35, 0, 0}));
  EXPECT_FALSE(allows(kLeftThigh, {-45, 0, 0}));
  EXPECT_TRUE(allows(kLeftShin, {0, 140, 0}));
  EXPECT_FALSE(allows(kLeftShin, {0, -10, 0}));
  EXPECT_TRUE(allows(kLeftUpperArm, {0, 0, -120}));
  EXPECT_FALSE(allows(kLeftUpperArm, {0, 0, 90}));
  EXPECT_TRUE(allows(kLeftForearm, {0, 0, -140}));
  EXPECT_FALSE(allows(kLeftForearm, {0, 0, 10}));
}

TEST(Limits, WidenToLetAnyMotionThrough) {
  const Ragdoll human = fit_walk().ragdoll;
  EXPECT_TRUE(rc::check([&] {
    Random random;
    Ragdoll ragdoll = human;
    Trajectory motion(16, 0.1);
    std::vector<Rotation> local(16, Rotation::Identity());
    for (int key = 0; key < 5; ++key) {
      local[humanoid::kHead] = from_rotation_vector(random.vector(1.1));
      motion.add_key(Vector::Zero(), local);
    }
    widen_limits(ragdoll, motion);
    for (int key = 0; key < 5; ++key) {
      RC_ASSERT(limit_overshoot(ragdoll.bodies[humanoid::kHead],
                                motion.rotation(key, humanoid::kHead)) == 0);
    }
    RC_ASSERT(ragdoll.bodies[humanoid::kChest].swing_limit ==
              human.bodies[humanoid::kChest].swing_limit);
  }));
}

TEST(Grounding, LiftsASwingingFootAndLeavesTheRestNearTheClip) {
  const Fit plain = fit_walk();
  const Fit bent = fit_walk({.grounded = true, .clearance = 0.09});
  for (int key = 0; key < plain.motion.keys(); ++key) {
    EXPECT_GT(lowest_point(bent.ragdoll, pose_of(bent, key)), -0.004);
    EXPECT_LT((bent.motion.root(key) - plain.motion.root(key)).norm(), 0.02);
  }
  const Shape& foot = plain.ragdoll.shapes[humanoid::kLeftFoot];
  EXPECT_LT(lowest_point(foot, pose_of(plain, 29)[foot.body]), 0.065);
  EXPECT_GT(lowest_point(foot, pose_of(bent, 29)[foot.body]), 0.083);
}

}  // namespace
}  // namespace tumble::test
