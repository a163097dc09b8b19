#pragma once

#include "host/import/game/graph.h"

namespace tumble::game {

/// Each node in the world, in the pose that the skin was bound in. A node that no skin is bound to
/// keeps its own transform.
std::vector<Transform> find_rest_pose(const Graph& graph);

}  // namespace tumble::game
