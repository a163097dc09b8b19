#include "host/import/points/tracking.h"

#include <Eigen/Cholesky>
#include <algorithm>

namespace tumble::points {
namespace {

/// A row is also fitted afresh this often, in seconds, and whenever its cost jumps. That frees a
/// limb that has wound itself up.
constexpr double kFreshStartInterval = 0.5, kQuickFreshStartInterval = 2;
constexpr double kCostJump = 25;
constexpr double kMinGain = 1;  // in cost, for one fit to replace another

constexpr double kRootSpeedSpread = 20;  // m/s
constexpr int kSmoothingRounds = 2;
constexpr double kSmoothingDamping = 1;
// Rows are refined in overlapping windows, which bounds the memory.
constexpr int kWindowRows = 1024;
constexpr int kOverlapRows = 128;

constexpr double kMinJump = 0.15;    // rad or m, beside the step from the row before
constexpr double kJumpMargin = 0.1;  // s

/// When a fresh fit has won, the rows before it may be wound up too. This fits each again from the
/// pose after it, starting with `next`, for as long as that lowers the cost.
void refit_backward(const HumanModel& model, const Observations& observed, double frame_time,
                    HumanPose next, std::vector<HumanPose>& poses) {
  const int count = static_cast<int>(poses.size());
  for (int i = count - 1; i >= 0 && (count - i) * frame_time <= 2 * kFreshStartInterval; --i) {
    const ObservedRow row = observed.row(observed.first_row() + i);
    const FittedPose again = fit_pose(model, next, row, FitStage::kTracking);
    if (!(again.cost < PoseProblem(model, poses[i], row, FitStage::kTracking).cost - kMinGain)) {
      return;
    }
    next = poses[i] = again.pose;
  }
}

std::vector<HumanPose> fit_in_order(const HumanModel& model, const Observations& observed,
                                    double frame_time, bool is_quick) {
  const double fresh_interval = is_quick ? kQuickFreshStartInterval : kFreshStartInterval;
  std::vector<HumanPose> poses;
  FittedPose last;
  double since_fresh = HUGE_VAL;
  for (int r = observed.first_row(); r < observed.end_row(); ++r) {
    const ObservedRow row = observed.row(r);
    FittedPose fitted{{}, HUGE_VAL};
    if (!poses.empty()) {
      fitted = is_quick ? step_pose(model, last.pose, row)
                        : fit_pose(model, last.pose, row, FitStage::kTracking);
    }
    since_fresh += frame_time;
    if (observed.shows_body(r) &&
        (since_fresh > fresh_interval || fitted.cost > 1.5 * last.cost + kCostJump)) {
      const FittedPose fresh = fit_pose_afresh(model, row, FitStage::kTracking);
      since_fresh = 0;
      if (poses.empty() || fresh.cost < fitted.cost - kMinGain) {
        fitted = fresh;
        refit_backward(model, observed, frame_time, fresh.pose, poses);
      }
    }
    last = fitted;
    poses.push_back(fitted.pose);
  }
  return poses;
}

/// The weight of each coordinate's squared change from one row to the next.
Eigen::VectorXd change_weights(const HumanModel& model, double frame_time) {
  Eigen::VectorXd spreads = Eigen::VectorXd::Constant(model.coordinates, kRootSpeedSpread);
  for (int j = 0; j < smpl::kBodyJoints; ++j) {
    if (model.coordinate[j] >= 0) {
      spreads.segment<3>(model.coordinate[j]) = prior_of(j).speed_spread;
    }
  }
  return (spreads * frame_time).cwiseAbs2().cwiseInverse();
}

/// One Gauss-Newton step for the poses from `first` up to `end`. Its equations are block
/// tridiagonal, and are solved by elimination forward and substitution back.
void refine(const HumanModel& model, const Observations& observed, const Eigen::VectorXd& weights,
            int first, int end, std::vector<HumanPose>& poses) {
  const int size = model.coordinates;
  std::vector<Eigen::MatrixXd> inverses;
  std::vector<Eigen::VectorXd> steps;
  for (int i = first; i < end; ++i) {
    const ObservedRow row = observed.row(observed.first_row() + i);
    NormalEquations own = normal_equations(model, {model, poses[i], row, FitStage::kRefining});
    own.matrix.diagonal().array() += kSmoothingDamping;
    for (const int other : {i - 1, i + 1}) {
      if (other >= 0 && other < std::ssize(poses)) {
        own.matrix.diagonal() += weights;
        own.pull += weights.cwiseProduct(model.difference(poses[other], poses[i]));
      }
    }
    if (i > first) {
      own.matrix -= weights.asDiagonal() * inverses.back() * weights.asDiagonal();
      own.pull += weights.cwiseProduct(steps.back());
    }
    inverses.emplace_back(own.matrix.llt().solve(Eigen::MatrixXd::Identity(size, size)));
    steps.emplace_back(inverses.back().lazyProduct(own.pull));
  }
  for (int i = end - first - 1; i >= 0; --i) {
    if (i + 1 < end - first) {
      const Eigen::VectorXd pull = weights.cwiseProduct(steps[i + 1]);
      steps[i] += inverses[i].lazyProduct(pull);
    }
    model.advance(poses[first + i], steps[i]);
  }
}

/// Marks the poses near each jump that comes where a point is lost or found.
std::vector<bool> near_gap_jumps(const HumanModel& model, const Observations& observed,
                                 double frame_time, const std::vector<HumanPose>& poses) {
  const int count = static_cast<int>(poses.size());
  const int margin = static_cast<int>(std::min<double>(kJumpMargin / frame_time + 1, count));
  const auto step_to = [&](int i) { return model.difference(poses[i], poses[i - 1]); };
  std::vector<bool> marks(count);
  for (int i = 2; i < count; ++i) {
    const int r = observed.first_row() + i;
    const bool is_edge = !std::ranges::equal(observed.row(r - 1), observed.row(r), {},
                                             &Observation::weight, &Observation::weight);
    if (is_edge && (step_to(i) - step_to(i - 1)).cwiseAbs().maxCoeff() > kMinJump) {
      std::fill(marks.begin() + std::max(i - margin, 0),
                marks.begin() + std::min(i + margin, count), true);
    }
  }
  return marks;
}

void refine_span(const HumanModel& model, const Observations& observed, double frame_time, int from,
                 int to, std::vector<HumanPose>& poses) {
  const Eigen::VectorXd weights = change_weights(model, frame_time);
  for (int first = from, end = from; end < to; first = end - kOverlapRows) {
    end = std::min(first + kWindowRows, to);
    for (int round = 0; round < kSmoothingRounds; ++round) {
      refine(model, observed, weights, first, end, poses);
    }
  }
}

}  // namespace

std::vector<HumanPose> track(const HumanModel& model, const Observations& observed,
                             double frame_time, bool is_quick) {
  std::vector<HumanPose> poses = fit_in_order(model, observed, frame_time, is_quick);
  const std::vector<bool> marks = is_quick ? near_gap_jumps(model, observed, frame_time, poses)
                                           : std::vector<bool>(poses.size(), true);
  for (auto end = marks.begin(); end != marks.end();) {
    const auto first = std::find(end, marks.end(), true);
    end = std::find(first, marks.end(), false);
    refine_span(model, observed, frame_time, static_cast<int>(first - marks.begin()),
                static_cast<int>(end - marks.begin()), poses);
  }
  return poses;
}

}  // namespace tumble::points
