#include "host/feedback/regulator.h"

#include <algorithm>
#include <cmath>

namespace tumble {
namespace {

/// The share of the earlier rounds' sums that is kept when a round is added.
constexpr float kRoundMemory = 0.9F;
// The regression's ridge: a variance in m² or rad², and a share of each cause's own.
constexpr float kRidge = 1e-6F;
constexpr float kRelativeRidge = 1e-4F;
/// A sample counts half if its squared residual is this many times the median. Most such samples
/// come from a character whose contacts differ from the others'.
constexpr float kOutlierResidual = 2;

// Weights on deviations from the plan, in metres, seconds, radians and body weights. The cost is
// the sum of their squares. First, for the whole character:
constexpr float kDriftWeight = 6;
constexpr float kCentreSpeedWeight = 1.2F;
constexpr float kGroundForceWeight = 0.5F;
// For each body of a rig of kUsualBodies. A foot is the end of a limb that is within kFootHeight of
// the lowest body.
constexpr float kUsualBodies = 16;
constexpr float kBodyPlaceWeight = 3;
constexpr float kFootDriftWeight = 7;
constexpr float kFootHeightWeight = 10;
constexpr float kFootHeight = 0.3F;  // m
constexpr float kOrientationWeight = 1;
constexpr float kFootOrientationWeight = 0.4F;
/// On the coordinate, which is scaled by kAngularTime.
constexpr float kAngularVelocityWeight = 1.2F;
// The costs of a squared control, and of its squared change from the last period.
constexpr float kControlCost = 1;
constexpr float kControlChangeCost = 1;
/// The last period's cost stands for all that comes after it.
constexpr float kLastPeriodCost = 5;

void mirror_upper_triangle(const MatrixView& matrix) {
  for (int i = 0; i < matrix.rows; ++i) {
    for (int j = 0; j < i; ++j) {
      matrix(i, j) = matrix(j, i);
    }
  }
}

}  // namespace

void PeriodModel::shrink_outliers(const Algebra& algebra, const MatrixView& samples) {
  const int coordinates = layout_.errors - layout_.causes;
  FloatMatrix residuals(samples.rows, coordinates);
  FloatMatrix slopes(layout_.causes, coordinates);
  const MatrixView left_over = residuals.view();
  left_over.assign(samples.from(0, layout_.causes));
  slopes.view().assign(effects().transposed());
  algebra.add_product(left_over, samples.block(0, 0, samples.rows, layout_.causes), slopes.view(),
                      true);
  std::vector<float> squares(samples.rows);
  for (int j = 0; j < coordinates; ++j) {
    for (int i = 0; i < samples.rows; ++i) {
      squares[i] += left_over(i, j) * left_over(i, j);
    }
  }
  std::vector<float> sorted = squares;
  const auto median = sorted.begin() + samples.rows / 2;
  std::ranges::nth_element(sorted, median);
  for (int i = 0; i < samples.rows; ++i) {
    const float excess = squares[i] / (kOutlierResidual * *median + kernel::kTiny);
    samples.block(i, 0, 1, samples.columns).scale(1 / std::sqrt(1 + excess));
  }
}

void PeriodModel::add(const Algebra& algebra, const MatrixView& samples) {
  if (effects().rows > 0) {
    shrink_outliers(algebra, samples);
  }
  const MatrixView sums = sums_.view();
  sums.scale(kRoundMemory);
  algebra.add_upper_product(sums, samples, samples);

  FloatMatrix normal_equations(sums.rows, sums.columns);
  const MatrixView system = normal_equations.view();
  system.assign(sums);
  const float ridge = kRidge * static_cast<float>(samples.rows);
  for (int i = 0; i < sums.rows; ++i) {
    system(i, i) += ridge + kRelativeRidge * sums(i, i);
  }
  algebra.solve(system, ridge);
  model_ = FloatMatrix(layout_.width - layout_.causes, layout_.causes);
  effects().assign(system.from(0, layout_.causes).transposed());
}

Regulator::Regulator(const Algebra& algebra, const kernel::Topology& rig, int frames_per_period,
                     double fps)
    : algebra_(algebra),
      rig_(rig),
      policy_(rig, frames_per_period),
      sample_(rig, policy_),
      rate_(static_cast<float>(fps / frames_per_period)) {}

std::vector<float> Regulator::weights_at(const float* row) const {
  const float force = kGroundForceWeight * rate_ / kernel::kStandardGravity;
  std::vector<float> weights(policy_.inputs);
  weights.insert(weights.end(), {kDriftWeight, kDriftWeight, 0, kCentreSpeedWeight,
                                 kCentreSpeedWeight, kCentreSpeedWeight, force, force, force});
  const std::span bodies(reinterpret_cast<const kernel::PlannedBody*>(row), rig_.bodies);
  const auto height = [](const kernel::PlannedBody& body) { return body.pos.z; };
  const float lowest = height(std::ranges::min(bodies, {}, height));
  const float each = std::sqrt(kUsualBodies / static_cast<float>(rig_.bodies));
  for (int b = 0; b < rig_.bodies; ++b) {
    const bool is_foot =
        rig_.tree.link[b].first_child < 0 && height(bodies[b]) < lowest + kFootHeight;
    weights.insert(weights.end(), 2, each * (is_foot ? kFootDriftWeight : kBodyPlaceWeight));
    weights.push_back(each * (is_foot ? kFootHeightWeight : kBodyPlaceWeight));
    const int axes = b == 0 ? 3 : rig_.first_control[b + 1] - rig_.first_control[b];
    const auto orientation = weights.begin() + kernel::first_coordinate(rig_, b);
    std::fill_n(orientation, axes, each * (is_foot ? kFootOrientationWeight : kOrientationWeight));
    std::fill_n(orientation + axes, axes, each * kAngularVelocityWeight);
  }
  for (float& weight : weights) {
    weight *= weight;
  }
  return weights;
}

FloatMatrix Regulator::outcomes(PeriodModel& period) const {
  const int errors = kernel::SampleLayout::kCentreErrors + 3 * rig_.bodies;
  FloatMatrix matrix(policy_.inputs + errors, sample_.causes);
  const MatrixView next = matrix.view();
  next.block(0, 0, policy_.coordinates, next.columns).assign(period.effects());
  for (int i = 0; i < policy_.inputs; ++i) {
    const bool is_control = i >= policy_.coordinates && i < policy_.first_trait;
    next(i, is_control ? sample_.controls + i - policy_.coordinates : i) += 1;
  }
  next.from(policy_.inputs, 0).assign(period.effects().from(policy_.coordinates, 0));
  return matrix;
}

FloatMatrix Regulator::period_cost(PeriodModel& period, FloatMatrix& value,
                                   std::span<const float> weights) const {
  const int inputs = policy_.inputs;
  FloatMatrix next = outcomes(period);
  FloatMatrix weighted_next(next.view().rows, sample_.causes);
  const MatrixView weighted = weighted_next.view();
  weighted.assign(next.view());
  for (int i = 0; i < weighted.rows; ++i) {
    weighted.block(i, 0, 1, weighted.columns).scale(weights[i]);
  }
  algebra_.add_product(weighted.block(0, 0, inputs, weighted.columns),
                       value.view().block(0, 0, inputs, inputs), next.view());

  FloatMatrix matrix(sample_.causes, sample_.causes);
  const MatrixView cost = matrix.view();
  algebra_.add_upper_product(cost, next.view(), weighted);
  for (int k = 0; k < rig_.controls; ++k) {
    const int last = policy_.coordinates + k;
    const int chosen = sample_.controls + k;
    cost(chosen, chosen) += kControlCost + kControlChangeCost;
    cost(last, last) += kControlChangeCost;
    cost(last, chosen) -= kControlChangeCost;
  }
  mirror_upper_triangle(cost);
  return matrix;
}

FloatMatrix Regulator::minimise(const MatrixView& cost, float* gains) const {
  const int inputs = policy_.inputs;
  const int controls = rig_.controls;
  const int padded = kernel::in_whole_blocks(controls);
  const MatrixView coupling = cost.block(sample_.controls, 0, controls, inputs);
  FloatMatrix system(controls, padded + inputs);
  system.view().block(0, 0, controls, controls).assign(cost.from(inputs, inputs));
  const MatrixView solved = system.view().from(0, padded);
  solved.block(0, 0, controls, inputs).assign(coupling);
  algebra_.solve(system.view(), kControlCost);
  solved.scale(-1);

  const MatrixView stored{gains, controls, inputs, inputs};
  stored.assign(solved);
  // The constant would offset a bias that only the noise causes. Without it, a body that is like
  // the planned one repeats the plan.
  stored.block(0, policy_.first_trait, controls, 1).scale(0);

  FloatMatrix value(inputs, inputs);
  value.view().block(0, 0, inputs, inputs).assign(cost);
  algebra_.add_product(value.view(), coupling.transposed(), solved);
  mirror_upper_triangle(value.view());
  return value;
}

void Regulator::solve(std::span<PeriodModel* const> periods, float* rows) const {
  FloatMatrix value(policy_.inputs, policy_.inputs);
  for (std::int64_t p = std::ssize(periods) - 1; p >= 0; --p) {
    float* row = rows + p * policy_.row;
    std::vector<float> weights = weights_at(row + policy_.row);
    for (float& weight : weights) {
      weight *= p + 1 == std::ssize(periods) ? kLastPeriodCost : 1;
    }
    value = minimise(period_cost(*periods[p], value, weights).view(), row + policy_.gains);
  }
}

}  // namespace tumble
