#pragma once

#include "host/motion/animation.h"
#include "host/ragdoll/ragdoll.h"

namespace tumble {

/// Adds a shape's triangles, with its body placed so, for one bone to move.
void add_shape(Skin& skin, const Shape& shape, const Placement& body, int bone);

}  // namespace tumble
