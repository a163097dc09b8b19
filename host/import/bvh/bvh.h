// Reads BVH as exporters and editors really save it: docs/reference/clips.md lists what is
// accepted.
#pragma once

#include "host/import/clip_format.h"

namespace tumble {

bool looks_like_bvh(std::string_view head);
Clip read_bvh(std::string bytes, const ReadRequest& request);
ClipPreview preview_bvh(const InputFile& file, const ReadRequest& request);

/// `path` is for messages. A `frame_time` above zero replaces the file's own. Throws InputError,
/// with the line.
Clip parse_bvh(std::string bytes, const std::string& path, double frame_time = 0);

/// Previews a file from `head`, which is `share` of its bytes. The length is extrapolated from the
/// rows in `head`, because "Frames:" is often wrong.
ClipPreview parse_bvh_start(std::string head, double share, double frame_time);

}  // namespace tumble
