// Inverse kinematics for one row.
#pragma once

#include "host/import/points/pose_problem.h"

namespace tumble::points {

struct FittedPose {
  HumanPose pose;
  double cost = 0;
};

/// Levenberg-Marquardt from `start`.
FittedPose fit_pose(const HumanModel& model, const HumanPose& start, ObservedRow row,
                    FitStage stage);

/// Tracks from the row before by one Gauss-Newton step, unless that is too long to be trusted.
FittedPose step_pose(const HumanModel& model, const HumanPose& start, ObservedRow row);

/// `fit_pose`, from the usual pose with its trunk turned toward the points.
FittedPose fit_pose_afresh(const HumanModel& model, ObservedRow row, FitStage stage);

}  // namespace tumble::points
