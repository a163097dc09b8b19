// The least-squares problem of inverse kinematics for one row.
//
// The cost is the sum of each point's squared error over its noise, with a robust loss, and each
// angle's squared distance from its usual value over its spread.
#pragma once

#include "host/import/points/human_model.h"
#include "host/import/points/observations.h"

namespace tumble::points {

/// How far the model's own measurements are trusted.
enum class FitStage {
  kUncalibrated,  // a site may be anywhere within its spread
  kTracking,      // an error of any size still pulls, so a limb that is far off is found again
  kRefining,      // a large error is taken for a stray point
};

/// The problem, linearized about a pose.
struct PoseProblem {
  PoseProblem(const HumanModel& model, const HumanPose& pose, ObservedRow row, FitStage stage);

  Pose joints;
  /// From a change of each joint's angles to its rotation in the world.
  std::array<Matrix, smpl::kBodyJoints> axes;

  // For each site.
  std::vector<Vector> levers;  // from the root
  std::vector<Vector> errors;
  std::vector<double> weights;

  // The priors' diagonal and right-hand side in the normal equations.
  PerJoint angle_weights, angle_pulls;

  double cost = 0;
};

/// The Gauss-Newton equations `matrix · step = pull`. Only the matrix's lower triangle is filled.
struct NormalEquations {
  Eigen::MatrixXd matrix;
  Eigen::VectorXd pull;
};

NormalEquations normal_equations(const HumanModel& model, const PoseProblem& problem);

}  // namespace tumble::points
