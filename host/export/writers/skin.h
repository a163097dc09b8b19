#pragma once

#include "host/model/ragdoll.h"
#include "host/motion/animation.h"

namespace tumble {

/// Adds the triangles of a shape whose body is at `body`, and binds them to `bone`.
void add_shape(Skin& skin, const Shape& shape, const Placement& body, int bone);

}  // namespace tumble
