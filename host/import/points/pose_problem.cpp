#include "host/import/points/pose_problem.h"

#include <algorithm>

namespace tumble::points {
namespace {

constexpr double kLimitSpread = 3 * kDegree;
// In multiples of a point's noise: where its loss turns from squared to linear, or to logarithmic.
constexpr double kHuberWidth = 4;
constexpr double kCauchyWidth = 6;
/// The least share of its weight that a joint's usual angle has while its points are missing. The
/// rest of the pull is then toward the rows around the gap.
constexpr double kMinPriorShare = 0.01;

/// The matrix that takes a change of a rotation vector to an angular velocity.
Matrix left_jacobian(const Vector& angles) {
  const double angle = std::max(angles.norm(), 1e-4);
  const Matrix cross = cross_matrix(angles);
  return Matrix::Identity() + (1 - std::cos(angle)) / (angle * angle) * cross +
         (angle - std::sin(angle)) / (angle * angle * angle) * cross * cross;
}

void add_points(PoseProblem& problem, const HumanModel& model, ObservedRow row, FitStage stage) {
  const bool is_cauchy = stage == FitStage::kRefining;
  const double width = is_cauchy ? kCauchyWidth : kHuberWidth;
  for (int s = 0; s < std::ssize(row); ++s) {
    const Site& site = model.sites[s];
    const double noise = model.noise * site.looseness;
    const double doubt =
        stage == FitStage::kUncalibrated ? site.spread.squaredNorm() / 3 + 2e-4 : 0;
    const double variance = noise * noise + doubt;
    const Vector position = model.site_position(problem.joints, s);
    problem.levers[s] = position - problem.joints[0].position;
    problem.errors[s] = row[s].position - position;
    const double growth = 1 + problem.errors[s].squaredNorm() / (variance * width * width);
    problem.cost += row[s].weight * width * width *
                    (is_cauchy ? std::log(growth) : 2 * (std::sqrt(growth) - 1));
    problem.weights[s] = row[s].weight / (variance * (is_cauchy ? growth : std::sqrt(growth)));
  }
}

void add_angle_priors(PoseProblem& problem, const HumanModel& model, const HumanPose& pose,
                      ObservedRow row) {
  // Of the sites that each joint moves.
  std::array<double, smpl::kBodyJoints> seen{};
  std::array<double, smpl::kBodyJoints> all{};
  for (std::size_t s = 0; s < row.size(); ++s) {
    seen[model.sites[s].carrier()] += row[s].weight;
    all[model.sites[s].carrier()] += 1;
  }
  problem.angle_weights.fill(Vector::Zero());
  problem.angle_pulls.fill(Vector::Zero());
  for (int j = smpl::kBodyJoints - 1; j > 0; --j) {
    if (model.coordinate[j] < 0) {
      continue;
    }
    seen[smpl::kParents[j]] += seen[j];
    all[smpl::kParents[j]] += all[j];
    const auto pull_toward = [&](const Vector& target, const Vector& weights) {
      const Vector error = target - pose.angles[j];
      problem.angle_weights[j] += weights;
      problem.angle_pulls[j] += weights.cwiseProduct(error);
      problem.cost += weights.dot(error.cwiseAbs2());
    };
    const JointPrior& prior = prior_of(j);
    const double share = std::max(seen[j] * seen[j] / (all[j] * all[j]), kMinPriorShare);
    pull_toward(prior.angle, share * prior.angle_spread.cwiseAbs2().cwiseInverse());
    const Vector allowed = pose.angles[j].cwiseMax(prior.lowest).cwiseMin(prior.highest);
    pull_toward(allowed, (allowed.array() != pose.angles[j].array()).cast<double>() /
                             (kLimitSpread * kLimitSpread));
  }
}

/// A site's Jacobian is zero but for a few 3 × 3 blocks.
struct Block {
  int coordinate;
  Matrix slope;
};

void add_point(NormalEquations& equations, std::span<const Block> blocks, const Vector& error,
               double weight) {
  for (const Block& a : blocks) {
    const Matrix weighted = weight * a.slope.transpose();
    equations.pull.segment<3>(a.coordinate) += weighted * error;
    for (const Block& b : blocks) {
      if (b.coordinate <= a.coordinate) {
        equations.matrix.block<3, 3>(a.coordinate, b.coordinate) += weighted * b.slope;
      }
    }
  }
}

}  // namespace

PoseProblem::PoseProblem(const HumanModel& model, const HumanPose& pose, ObservedRow row,
                         FitStage stage)
    : joints(model.place(pose)), levers(row.size()), errors(row.size()), weights(row.size()) {
  axes.fill(Matrix::Identity());
  for (int j = 1; j < smpl::kBodyJoints; ++j) {
    if (model.coordinate[j] >= 0) {
      axes[j] = joints[smpl::kParents[j]].rotation * left_jacobian(pose.angles[j]);
    }
  }
  add_points(*this, model, row, stage);
  add_angle_priors(*this, model, pose, row);
}

NormalEquations normal_equations(const HumanModel& model, const PoseProblem& problem) {
  const int size = model.coordinates;
  NormalEquations equations{Eigen::MatrixXd::Zero(size, size), Eigen::VectorXd::Zero(size)};
  std::vector<Block> blocks;
  for (std::size_t s = 0; s < model.sites.size(); ++s) {
    const Vector position = problem.joints[0].position + problem.levers[s];
    blocks.assign(1, {0, Matrix::Identity()});
    for (int j = model.sites[s].carrier(); j >= 0; j = smpl::kParents[j]) {
      blocks.push_back({model.coordinate[j],
                        cross_matrix(problem.joints[j].position - position) * problem.axes[j]});
    }
    add_point(equations, blocks, problem.errors[s], problem.weights[s]);
  }
  for (int j = 1; j < smpl::kBodyJoints; ++j) {
    if (const int at = model.coordinate[j]; at >= 0) {
      equations.matrix.diagonal().segment<3>(at) += problem.angle_weights[j];
      equations.pull.segment<3>(at) += problem.angle_pulls[j];
    }
  }
  return equations;
}

}  // namespace tumble::points
