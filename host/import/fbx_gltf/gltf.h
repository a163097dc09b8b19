// Byte offsets in a .glb file.
#pragma once

#include <cstddef>

namespace tumble::gltf {

inline constexpr std::size_t kTextSizeAt = 12, kTextStart = 20, kChunkHeadBytes = 8;

}  // namespace tumble::gltf
