// glTF's animations, and the transforms of nodes that they change.
#pragma once

#include <memory>

#include "host/import/fbx_gltf/gltf_file.h"
#include "host/import/game/graph.h"

namespace tumble::gltf {

/// A file, with each node's place in the graph. The graph's `load` functions keep it alive.
struct PlacedFile {
  File file;
  std::vector<int> place = {};  // by the file's own index
};

game::Transform shown_transform(const tinygltf::Node& node);

game::Take to_take(const std::shared_ptr<const PlacedFile>& placed,
                   const tinygltf::Animation& animation);

}  // namespace tumble::gltf
