#include "host/import/points/fit_pose.h"

#include "host/import/points/tree_solver.h"

namespace tumble::points {
namespace {

constexpr int kMaxIterations = 40;
constexpr double kSettledCost = 0.05;  // a smaller gain ends the iterations
constexpr double kFirstDamping = 10;
constexpr double kLinearStep = 0.06;  // rad or m; a step within it misses by under a millimetre

/// The root's placement that turns the usual pose toward the points, mostly by those on the trunk.
Placement align_root(const HumanModel& model, ObservedRow row) {
  const Pose usual = model.place(HumanPose::usual());
  Vector seen_sum = Vector::Zero();
  Vector usual_sum = Vector::Zero();
  Matrix products = Matrix::Zero();
  double total = 1e-12;
  for (int s = 0; s < std::ssize(row); ++s) {
    const Site& site = model.sites[s];
    const auto is_moved_by = [&](int left) {
      return model.moves(left, site) || model.moves(left + 1, site);
    };
    const double weight = row[s].weight * (is_moved_by(smpl::kLeftShoulder) ? 0.002
                                           : is_moved_by(smpl::kLeftKnee)   ? 0.005
                                           : is_moved_by(smpl::kLeftHip)    ? 0.1
                                                                            : 1);
    const Vector place = model.site_position(usual, s);
    seen_sum += weight * row[s].position;
    usual_sum += weight * place;
    products += weight * row[s].position * place.transpose();
    total += weight;
  }
  // The covariance's columns are the body's left and up axes, as the points show them.
  const Matrix covariance = products - seen_sum * usual_sum.transpose() / total;
  const Rotation rotation = frame_from(0, covariance.col(0), 1, covariance.col(1));
  return {(seen_sum - rotation * usual_sum) / total, rotation};
}

}  // namespace

FittedPose fit_pose(const HumanModel& model, const HumanPose& start, ObservedRow row,
                    FitStage stage) {
  HumanPose pose = start;
  PoseProblem problem(model, pose, row, stage);
  double damping = kFirstDamping;
  for (int i = 0; i < kMaxIterations; ++i) {
    const PoseStep step =
        TreeSolver(model, problem, damping).solve(problem.errors, problem.angle_pulls);
    if (!(step.gain > kSettledCost)) {
      break;
    }
    HumanPose trial = pose;
    model.advance(trial, step.coordinates);
    PoseProblem there(model, trial, row, stage);
    if (there.cost < problem.cost) {
      pose = trial;
      problem = std::move(there);
      damping /= 4;
    } else {
      damping = 10 * damping + 10;
    }
  }
  return {pose, problem.cost};
}

FittedPose step_pose(const HumanModel& model, const HumanPose& start, ObservedRow row) {
  const PoseProblem problem(model, start, row, FitStage::kTracking);
  const PoseStep step =
      TreeSolver(model, problem, kFirstDamping).solve(problem.errors, problem.angle_pulls);
  FittedPose fitted{start, problem.cost - step.gain};
  model.advance(fitted.pose, step.coordinates);
  return step.coordinates.cwiseAbs().maxCoeff() < kLinearStep
             ? fitted
             : fit_pose(model, start, row, FitStage::kTracking);
}

FittedPose fit_pose_afresh(const HumanModel& model, ObservedRow row, FitStage stage) {
  HumanPose start = HumanPose::usual();
  start.root = align_root(model, row);
  // A first fit with loose points lets the usual angles choose each limb's twist.
  start = fit_pose(model, start, row, FitStage::kUncalibrated).pose;
  return fit_pose(model, start, row, stage);
}

}  // namespace tumble::points
