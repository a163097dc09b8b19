#pragma once

#include "host/import/game/graph.h"
#include "host/motion/length_limit.h"

namespace tumble::game {

/// Samples a take, or with none, holds the pose that the file shows. The bones' axes are the
/// world's in the rest pose, as in BVH, and lengths are in what the file calls metres. `clip` has
/// the path and any warnings so far, and a frame time if that is to replace the file's. Throws
/// InputError.
Clip to_clip(const Graph& graph, const Take* take, std::optional<bool> uses_range,
             const LengthLimit& limit, Clip clip);

}  // namespace tumble::game
