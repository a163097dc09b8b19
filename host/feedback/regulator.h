// Time-varying linear-quadratic regulation, on dynamics that are regressed from samples.
#pragma once

#include <span>

#include "host/feedback/matrix.h"

namespace tumble {

/// The linear model of one period: how a sample's effects follow from its causes.
class PeriodModel {
 public:
  explicit PeriodModel(const kernel::SampleLayout& layout)
      : layout_(layout), sums_(layout.causes, layout.width), model_(0, 0) {}

  /// Adds a round's samples to the earlier ones, and fits the model again. Overwrites `samples`.
  void add(const Algebra& algebra, const MatrixView& samples);

  /// A row for each effect, and a column for each cause.
  MatrixView effects() { return model_.view(); }

 private:
  void shrink_outliers(const Algebra& algebra, const MatrixView& samples);

  kernel::SampleLayout layout_;
  FloatMatrix sums_, model_;
};

/// Riccati's recursion, backwards through consecutive periods.
class Regulator {
 public:
  Regulator(const Algebra& algebra, const kernel::Topology& rig, int frames_per_period, double fps);

  /// Writes each period's gains into its row of the policy.
  void solve(std::span<PeriodModel* const> periods, float* rows) const;

 private:
  /// The squared weights on the inputs and then on the errors, at the start of a row's period.
  std::vector<float> weights_at(const float* row) const;
  /// The next period's inputs and then its errors, from a period's causes.
  FloatMatrix outcomes(PeriodModel& period) const;
  /// The cost of a period and all that follows it, as a quadratic form in its causes.
  FloatMatrix period_cost(PeriodModel& period, FloatMatrix& value,
                          std::span<const float> weights) const;
  /// Writes the gains that minimise the cost, and returns the remaining cost as a quadratic form in
  /// the inputs.
  FloatMatrix minimise(const MatrixView& cost, float* gains) const;

  const Algebra& algebra_;
  const kernel::Topology& rig_;
  kernel::PolicyLayout policy_;
  kernel::SampleLayout sample_;
  float rate_;  // periods a second
};

}  // namespace tumble
