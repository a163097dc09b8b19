// Solves a pose's normal equations in a time that is linear in the joints and the sites.
//
// They are the equations of a jointed body at rest, with each site's weight as a point mass, and
// its weighted error as a force. So this is Featherstone's articulated-body algorithm, with every
// spatial vector taken at the root, in the world's axes, and with its linear part first.
#pragma once

#include <Eigen/Cholesky>

#include "host/import/points/pose_problem.h"

namespace tumble::points {

using Spatial = Eigen::Matrix<double, 6, 1>;

struct PoseStep {
  /// How far it moves a point on a joint's segment, which is at `lever` from the root.
  Vector move_at(int joint, const Vector& lever) const {
    return twists[joint].head<3>() + twists[joint].tail<3>().cross(lever);
  }

  Eigen::VectorXd coordinates;
  std::array<Spatial, smpl::kBodyJoints> twists;
  double gain = 0;  // the expected fall in the cost
};

class TreeSolver {
 public:
  /// Factors the matrix, with `damping` added to its diagonal. It keeps both references.
  TreeSolver(const HumanModel& model, const PoseProblem& problem, double damping);

  /// The step for these errors of the sites and pulls on the angles, in place of the problem's own.
  PoseStep solve(std::span<const Vector> errors, const PerJoint& angle_pulls) const;

 private:
  using Inertia = Eigen::Matrix<double, 6, 6>;
  using Columns = Eigen::Matrix<double, 6, 3>;

  struct Joint {
    Columns motion;    // S
    Columns transfer;  // I S D⁻¹, where I is the articulated inertia
    Matrix inverse;    // D⁻¹, where D is Sᵀ I S and the priors' weights
  };

  const HumanModel& model_;
  const PoseProblem& problem_;
  std::array<Joint, smpl::kBodyJoints> joints_;
  Eigen::LLT<Inertia> root_;
};

}  // namespace tumble::points
