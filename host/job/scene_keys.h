// The keys of [scene.shapes.*], and the obstacles that such a table stands for.
#pragma once

#include "host/job/job.h"
#include "host/job/keys.h"

namespace tumble {

Keys<ShapeRule> shape_keys();

/// Throws InputError if the table has missing or useless keys.
void check_shape(const ShapeRule& rule);

/// `origin` is the frame that the table's position and rotation are in.
std::vector<Obstacle> draw_obstacles(const ShapeRule& rule, const Rng& rng,
                                     const Placement& origin);

}  // namespace tumble
