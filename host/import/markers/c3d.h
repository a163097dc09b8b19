// C3D, the binary format of markers and force plates.
#pragma once

#include "host/import/clip_format.h"
#include "host/import/markers/c3d_file.h"

namespace tumble {

/// `frame_time` is as in `ReadRequest`. Throws InputError.
PointClip parse_c3d(std::string_view bytes, const std::string& path, double frame_time);

/// Adds the file's plates to a clip that has its rows and rate, and warns of any that it cannot
/// use.
void read_plates(const c3d::File& file, Clip& clip);

// The functions of a `ClipFormat`.
bool looks_like_c3d(std::string_view head);
Clip read_c3d(std::string bytes, const ReadRequest& request);
ClipPreview preview_c3d(const InputFile& file, const ReadRequest& request);

}  // namespace tumble
