#include "host/import/points/tree_solver.h"

#include <Eigen/LU>

namespace tumble::points {

TreeSolver::TreeSolver(const HumanModel& model, const PoseProblem& problem, double damping)
    : model_(model), problem_(problem) {
  // Each segment's mass, with its first and second moments.
  std::array<Eigen::Matrix4d, smpl::kBodyJoints> moments;
  moments.fill(Eigen::Matrix4d::Zero());
  for (std::size_t s = 0; s < model.sites.size(); ++s) {
    const Eigen::Vector4d point = problem.levers[s].homogeneous();
    moments[model.sites[s].carrier()].noalias() += problem.weights[s] * point * point.transpose();
  }
  std::array<Inertia, smpl::kBodyJoints> inertias;
  for (int j = 0; j < smpl::kBodyJoints; ++j) {
    const Matrix second = moments[j].topLeftCorner<3, 3>();
    const Matrix first = cross_matrix(moments[j].topRightCorner<3, 1>());
    inertias[j] << moments[j](3, 3) * Matrix::Identity(), -first, first,
        second.trace() * Matrix::Identity() - second;
  }

  for (int j = smpl::kBodyJoints - 1; j > 0; --j) {
    if (model.coordinate[j] < 0) {
      continue;
    }
    Joint& joint = joints_[j];
    const Vector lever = problem.joints[j].position - problem.joints[0].position;
    joint.motion << cross_matrix(lever) * problem.axes[j], problem.axes[j];
    const Columns forces = inertias[j] * joint.motion;
    Matrix own = joint.motion.transpose() * forces;
    own.diagonal() += problem.angle_weights[j] + Vector::Constant(damping);
    joint.inverse = own.inverse();
    joint.transfer = forces * joint.inverse;
    inertias[smpl::kParents[j]] += inertias[j] - joint.transfer.lazyProduct(forces.transpose());
  }
  root_.compute(inertias[0] + damping * Inertia::Identity());
}

PoseStep TreeSolver::solve(std::span<const Vector> errors, const PerJoint& angle_pulls) const {
  std::array<Spatial, smpl::kBodyJoints> wrenches;
  wrenches.fill(Spatial::Zero());
  for (std::size_t s = 0; s < errors.size(); ++s) {
    const Vector force = problem_.weights[s] * errors[s];
    Spatial& wrench = wrenches[model_.sites[s].carrier()];
    wrench.head<3>() += force;
    wrench.tail<3>() += problem_.levers[s].cross(force);
  }

  // Inward: each joint's step if its parent stays still, and the wrench that is left for the
  // parent.
  PoseStep step{.coordinates = Eigen::VectorXd(model_.coordinates), .twists = {}};
  for (int j = smpl::kBodyJoints - 1; j > 0; --j) {
    if (const int at = model_.coordinate[j]; at >= 0) {
      const Vector pull = joints_[j].motion.transpose() * wrenches[j] + angle_pulls[j];
      step.coordinates.segment<3>(at) = joints_[j].inverse * pull;
      step.gain += pull.dot(step.coordinates.segment<3>(at));
      wrenches[smpl::kParents[j]] += wrenches[j] - joints_[j].transfer * pull;
    }
  }
  step.coordinates.head<6>() = step.twists[0] = root_.solve(wrenches[0]);
  step.gain += wrenches[0].dot(step.twists[0]);

  // Outward: each joint makes up for its parent's move.
  for (int j = 1; j < smpl::kBodyJoints; ++j) {
    step.twists[j] = step.twists[smpl::kParents[j]];
    if (const int at = model_.coordinate[j]; at >= 0) {
      step.coordinates.segment<3>(at) -= joints_[j].transfer.transpose() * step.twists[j];
      step.twists[j] += joints_[j].motion * step.coordinates.segment<3>(at);
    }
  }
  return step;
}

}  // namespace tumble::points
