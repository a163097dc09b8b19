// The ragdoll of a skeleton that is not a human's. Each body turns with one bone, and its frame is
// the world's when that bone and those above it have no rotation.
#pragma once

#include "host/motion/trajectory.h"
#include "host/ragdoll/body_plan.h"
#include "host/ragdoll/ragdoll.h"

namespace tumble::general {

/// Bodies, shapes and masses.
Ragdoll build(const BoneTree& tree, const BodyPlan& plan, const Calibration& calibration);

Trajectory follow_bones(const Clip& clip, const Calibration& calibration, const Ragdoll& ragdoll,
                        const std::vector<int>& bones);

/// Centres each joint's range on the motion, sizes its motor for what it carries, and excludes the
/// pairs that the motion keeps overlapping.
void fit_joints(Ragdoll& ragdoll, const Trajectory& motion, double floor);

}  // namespace tumble::general
