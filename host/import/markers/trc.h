// TRC, the text format for markers of Motion Analysis and OpenSim.
#pragma once

#include "host/import/clip_format.h"

namespace tumble {

/// `frame_time` is as in `ReadRequest`. Throws InputError.
PointClip parse_trc(std::string bytes, const std::string& path, double frame_time);

// The functions of a `ClipFormat`.
bool looks_like_trc(std::string_view head);
Clip read_trc(std::string bytes, const ReadRequest& request);
ClipPreview preview_trc(const InputFile& file, const ReadRequest& request);

}  // namespace tumble
