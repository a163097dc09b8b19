#include <Eigen/Cholesky>

#include "host/import/points/tree_solver.h"
#include "tests/support/helpers.h"

namespace tumble::test {
namespace {

/// Centres, markers and neither on random joints, with three markers that hold the pelvis.
points::SiteSet random_sites(Random& random) {
  points::SiteSet set;
  const int count = 4 + random.below(30);
  for (int point = 0; point < count; ++point) {
    const int joint = point < 3 ? 0 : random.below(smpl::kBodyJoints);
    const bool is_centre = point >= 3 && random.below(2) == 0;
    const int segment = joint > 0 && random.below(3) == 0 ? smpl::kParents[joint] : joint;
    set.sites.push_back({point, joint, segment, random.vector(is_centre ? 0 : 0.1),
                         Vector::Constant(is_centre ? 0 : 0.02), random.between(1, 2)});
  }
  return set;
}

TEST(TreeSolver, GivesTheStepOfTheDenseEquations) {
  EXPECT_TRUE(rc::check([] {
    Random random;
    const points::HumanModel model(random_sites(random), 0.007);
    points::HumanPose pose{{random.vector(5), random.rotation()}, {}};
    std::ranges::generate(pose.angles, [&] { return random.vector(1); });
    std::vector<points::Observation> row;
    row.reserve(model.sites.size());
    for (int s = 0; s < std::ssize(model.sites); ++s) {
      row.push_back({model.site_position(model.place(pose), s) + random.vector(0.05),
                     s < 3 ? 1 : random.below(3) / 2.0});
    }
    const points::PoseProblem problem(model, pose, row, points::FitStage::kTracking);
    const double damping = random.between(0.1, 10);

    points::NormalEquations dense = normal_equations(model, problem);
    dense.matrix.diagonal().array() += damping;
    const Eigen::VectorXd expected = dense.matrix.llt().solve(dense.pull);
    const points::PoseStep step =
        points::TreeSolver(model, problem, damping).solve(problem.errors, problem.angle_pulls);
    RC_ASSERT((step.coordinates - expected).norm() < 1e-8);
    RC_ASSERT(std::abs(step.gain / expected.dot(dense.pull) - 1) < 1e-8);
  }));
}

}  // namespace
}  // namespace tumble::test
