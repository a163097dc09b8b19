#include "host/analysis/inverse_dynamics.h"
#include "host/analysis/load_solver.h"
#include "host/core/files.h"
#include "host/fit/fit.h"
#include "host/import/bvh/bvh.h"
#include "host/model/humanoid.h"
#include "host/model/joint_range.h"
#include "tests/support/helpers.h"

namespace tumble::test {
namespace {

Fit fit_walk(const FitOptions& options = {}) {
  return fit_clip(parse_bvh(read_file(kWalk, kMaxClipBytes), kWalk), options);
}

Pose pose_of(const Fit& fit, int key) {
  return pose_bodies(fit.ragdoll, fit.motion.root(key), fit.motion.rotations(key));
}

TEST(GroundLoads, AKeysBitsDependOnlyOnKeysWithinReach) {
  constexpr int kKeys = kLoadReach + 40, kCut = 7;
  std::vector<LoadKey> whole;
  for (int k = 0; k < kKeys; ++k) {
    LoadKey& key = whole.emplace_back(LoadKey{{std::sin(k), 0, 1}, {0, 0.1 * std::cos(k), 0}});
    for (int p = 0; p <= k / 5 % 3; ++p) {
      key.contacts.push_back({p, p / 2, {0.1 * p, 0, -0.9}, 0.015, 0});
    }
  }
  // The cut also changes which keys are solved side by side.
  std::vector<LoadKey> part(whole.begin() + kCut, whole.end());
  solve_loads(whole, 2);
  solve_loads(part, 2);
  for (int k = kCut + kLoadReach; k < kKeys; ++k) {
    EXPECT_TRUE(k / 5 % 3 > 0 ||
                whole[k].contacts[0].force.z() > 0.1);  // a lone contact bears load
    EXPECT_EQ(whole[k].contacts[0].force, part[k - kCut].contacts[0].force);
  }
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

/// The humanoid in its T-pose with its soles on the floor, and its root moved by path(time).
template <class Path>
Trajectory rigid_motion(const Ragdoll& human, const Path& path) {
  const std::vector<Rotation> local(16, Rotation::Identity());
  const double height = -lowest_point(human, pose_bodies(human, Vector::Zero(), local));
  Trajectory motion(16, 0.01);
  for (int key = 0; key <= 100; ++key) {
    motion.add_key(Vector(0, 0, height) + path(0.01 * key), local);
  }
  return motion;
}

TEST(GroundLoads, OfSomeoneStandingAreTheirWeightUnderTheirCentreOfMass) {
  const Ragdoll human = fit_walk().ragdoll;
  const Trajectory motion = rigid_motion(human, [](double) { return Vector(0, 0, 0); });
  const Pose pose = pose_at_key(human, motion, 50);
  const std::vector<FloorPoint> points = floor_points(human);
  Wrench total;
  double on_left = 0;
  for (const PointLoad& load : estimate_ground_loads(human, motion).at(0.5)) {
    total.add(load.force, points[load.point].place(pose) - centre_of_mass(human, pose));
    on_left += points[load.point].body == humanoid::kLeftFoot ? load.force.z() : 0;
  }
  EXPECT_NEAR(total.force.z(), 1, 0.01);
  // This pose has its weight on its heels, and the estimate gives a little to load the whole sole.
  EXPECT_LT(total.force.head<2>().norm(), 0.03);
  EXPECT_LT(total.torque.norm(), 0.01);
  EXPECT_NEAR(on_left, 0.5, 0.03);
}

TEST(GroundLoads, AreNoneInFlight) {
  const Ragdoll human = fit_walk().ragdoll;
  const auto hop = [](double t) { return Vector(0, 0, kEarthGravity / 2 * t * (1 - t)); };
  EXPECT_TRUE(estimate_ground_loads(human, rigid_motion(human, hop)).at(0.5).empty());
}

TEST(InverseDynamics, AShoulderHoldsUpItsArmAgainstGravityAndAcceleration) {
  const Ragdoll human = fit_walk().ragdoll;
  const auto rise = [](double t) { return Vector(0, 0, 1.5 * t * t); };
  const PoseWindow window(human, rigid_motion(human, rise), 0.5, 0.02);
  constexpr int kShoulder = humanoid::kLeftUpperArm;
  Vector expected = Vector::Zero();
  for (int b = kShoulder; b <= humanoid::kLeftHand; ++b) {
    const Vector arm =
        window.now[b].position + human.bodies[b].com - window.now[kShoulder].position;
    expected += arm.cross(Vector(0, 0, human.bodies[b].mass * (kEarthGravity + 3)));
  }
  const std::vector<Vector> torques =
      joint_torques(human, window.now, inertial_wrenches(human, window, kEarthGravity));
  EXPECT_GT(expected.norm(), 5);
  EXPECT_LT((torques[kShoulder] - expected).norm(), 1e-6);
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
