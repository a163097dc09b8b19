// Which of a ragdoll's bodies a job means.
#pragma once

#include <bit>
#include <bitset>

#include "host/job/model.h"
#include "host/ragdoll/fit.h"

namespace tumble {

using BodySet = std::bitset<kernel::kMaxBodies>;

/// There must be one.
inline int first_body(BodySet set) { return std::countr_zero(set.to_ullong()); }

/// In an event, the body that the event it comes after has pushed.
inline constexpr const char* kStruck = "struck";

/// The humanoid's pelvis, abdomen and chest. In another rig: the root, each body where limbs fork,
/// and those between.
BodySet trunk_bodies(const Fit& fit);

/// A name is a body's own, a group's, or a pattern. Throws InputError if one matches nothing.
BodySet select_bodies(const Selection& selection, const Fit& fit, BodySet struck = {});

BodySet select_bodies(const BodyRule& rule, const Fit& fit);

}  // namespace tumble
