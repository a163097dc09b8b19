#include <Eigen/Dense>
#include <random>

#include "host/feedback/regulator.h"
#include "tests/support/helpers.h"

namespace tumble::test {
namespace {

Eigen::MatrixXd random_matrix(int rows, int columns, std::mt19937& random) {
  std::uniform_real_distribution<float> uniform(-1, 1);
  return Eigen::MatrixXd::NullaryExpr(rows, columns, [&] { return double{uniform(random)}; });
}

void fill_view(const MatrixView& view, const Eigen::MatrixXd& numbers) {
  for (int i = 0; i < numbers.rows(); ++i) {
    for (int j = 0; j < numbers.cols(); ++j) {
      view(i, j) = static_cast<float>(numbers(i, j));
    }
  }
}

Eigen::MatrixXd to_eigen(const MatrixView& view) {
  return Eigen::MatrixXd::NullaryExpr(view.rows, view.columns, [&](Eigen::Index i, Eigen::Index j) {
    return double{view(static_cast<int>(i), static_cast<int>(j))};
  });
}

TEST(Algebra, SolvesAsEigenDoesWithTheSameBitsOnEveryVector) {
  std::mt19937 random(1);
  for (const int size : {1, 5, 16, 37}) {
    const Eigen::MatrixXd samples = random_matrix(3 * size, size, random);
    const Eigen::MatrixXd right = random_matrix(size, 20, random);
    const Eigen::MatrixXd expected = (samples.transpose() * samples).ldlt().solve(right);
    const int padded = kernel::in_whole_blocks(size);
    std::optional<Eigen::MatrixXd> first;
    for (const kernel::cpu::InstructionSet& set : kernel::cpu::instruction_sets()) {
      FloatMatrix rows(3 * size, size);
      FloatMatrix system(size, padded + 20);
      fill_view(rows.view(), samples);
      fill_view(system.view().from(0, padded), right);
      const Algebra algebra(set);
      algebra.add_upper_product(system.view().block(0, 0, size, padded), rows.view(), rows.view());
      algebra.solve(system.view(), 0);
      const Eigen::MatrixXd found = to_eigen(system.view().block(0, padded, size, 20));
      EXPECT_LT((found - expected).norm(), 1e-5 * expected.norm()) << set.name << " " << size;
      first = first.value_or(found);
      EXPECT_TRUE(found == first) << set.name << " " << size;
    }
  }
}

TEST(PeriodModel, FindsALinearMapDespiteAFewWildSamples) {
  const kernel::RigSize rig{.bodies = 2, .controls = 1};
  const kernel::SampleLayout layout(rig, kernel::PolicyLayout(rig, 1));
  const int effects = layout.width - layout.causes;
  const kernel::cpu::InstructionSet set = kernel::cpu::instruction_sets()[0];
  std::mt19937 random(2);
  const Eigen::MatrixXd map = random_matrix(layout.causes, effects, random);
  PeriodModel model(layout);
  for (int round = 0; round < 2; ++round) {
    const Eigen::MatrixXd causes = random_matrix(128, layout.causes, random);
    Eigen::MatrixXd outcome = causes * map;
    outcome.topRows(4 * round).array() += 30;
    FloatMatrix samples(128, layout.width);
    fill_view(samples.view(), causes);
    fill_view(samples.view().from(0, layout.causes), outcome);
    model.add(Algebra(set), samples.view());
    EXPECT_LT((to_eigen(model.effects()) - map.transpose()).norm(), 1e-3 * map.norm()) << round;
  }
}

}  // namespace
}  // namespace tumble::test
