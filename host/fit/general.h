// The ragdoll of a non-human skeleton. Each body rotates with one bone, and its frame equals the
// world's when that bone and its ancestors are unrotated.
#pragma once

#include "host/model/ragdoll.h"
#include "host/motion/trajectory.h"
#include "host/skeleton/body_plan.h"

namespace tumble::general {

/// Makes the bodies, with masses from `tree` or its skin, and anchors from `moving`. `fit_joints`
/// adds limits and motors.
Ragdoll build(const BoneTree& tree, const BoneTree& moving, const BodyPlan& plan,
              const Calibration& calibration);

Trajectory follow_bones(const Clip& clip, const Calibration& calibration, const Ragdoll& ragdoll,
                        const std::vector<int>& bones);

/// Centres each joint's range on the motion, sizes its motor for what it carries, and excludes the
/// pairs that the motion keeps overlapping.
void fit_joints(Ragdoll& ragdoll, const Trajectory& motion, double floor, bool is_skinned);

}  // namespace tumble::general
