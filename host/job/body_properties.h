// The numbers that a job sets for each body. Each row of the table makes a key of [character] and
// [bodies.*], its draws, its column in the dataset, and the choice of the step's stages.
#pragma once

#include "host/job/distribution.h"
#include "kernels/data/step_settings.h"

namespace tumble {

struct BodyProperties {
  double friction = 0, restitution = 0;
  double linear_damping = 0, angular_damping = 0, gravity_scale = 1;
};

struct BodyProperty {
  const char* name;
  double BodyProperties::*member;
  Range range;
  const char* unit;
  /// The stage that runs if any body may differ from the default above. Null if it always runs.
  bool kernel::Features::*feature;
  const char* description;
};

inline constexpr Range kFrictionRange{0, 5};

// clang-format off
inline constexpr BodyProperty kBodyProperties[] = {
    {"friction", &BodyProperties::friction, kFrictionRange, "1", nullptr,
     "Each body's coefficient against the floor; the largest, if it changes."},
    {"restitution", &BodyProperties::restitution, {0, 1}, "1", &kernel::Features::restitution,
     "The share of its speed that a body keeps off the floor."},
    {"linear_damping", &BodyProperties::linear_damping, {0, 1000}, "1/s",
     &kernel::Features::body_forces, "The decay rate of each body's velocity."},
    {"angular_damping", &BodyProperties::angular_damping, {0, 1000}, "1/s",
     &kernel::Features::body_forces, "The decay rate of each body's angular velocity."},
    {"gravity_scale", &BodyProperties::gravity_scale, {-10, 10}, "1",
     &kernel::Features::body_forces, "What differs from 1 is recorded as assistance."},
};
// clang-format on

}  // namespace tumble
