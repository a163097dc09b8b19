// FBX and glTF files as clips. host/game turns their nodes into a skeleton.
#pragma once

#include "host/import/clip_format.h"
#include "host/import/game/graph.h"

namespace tumble {

/// These parse a file. They throw InputError, as may the graph's `load` functions.
game::Graph load_fbx(std::string bytes, const std::string& path);
game::Graph load_gltf(std::string bytes, const std::string& path);

/// The two formats are told apart by content. `bytes` holds the file, and then its side files.
std::unique_ptr<TakeReader> open_game_takes(std::string bytes, const ReadRequest& request);

std::vector<ListedTake> list_game_takes(const ReadRequest& request);

}  // namespace tumble
