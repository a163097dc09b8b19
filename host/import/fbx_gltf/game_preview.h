// What can be told of an FBX or glTF file without parsing it. A preview has the length of the
// longest animation, or a guess from the file's size if that is not stated, and no skeleton.
#pragma once

#include "host/import/clip_format.h"

namespace tumble {

bool looks_like_fbx(std::string_view head);
bool looks_like_glb(std::string_view head);
bool looks_like_gltf(std::string_view head);

ClipPreview preview_fbx(const InputFile& file, const ReadRequest& request);
ClipPreview preview_glb(const InputFile& file, const ReadRequest& request);
ClipPreview preview_gltf(const InputFile& file, const ReadRequest& request);

std::vector<std::string> find_gltf_buffers(const std::string& path, const std::string& gltf);

}  // namespace tumble
