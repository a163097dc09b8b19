// Acclaim's motion files (AMC), in which the CMU and HDM05 libraries are published. Each needs a
// skeleton file (ASF) beside it.
#pragma once

#include "host/import/acclaim/asf.h"
#include "host/import/clip_format.h"

namespace tumble {

/// `frame_time` is as in `ReadRequest`. Throws InputError.
Clip parse_amc(std::string bytes, const acclaim::Skeleton& skeleton, const std::string& path,
               double frame_time);

// The functions of a `ClipFormat`.
bool looks_like_amc(std::string_view head);
Clip read_amc(std::string bytes, const ReadRequest& request);
ClipPreview preview_amc(const InputFile& file, const ReadRequest& request);
std::vector<std::string> find_amc_skeleton(const std::string& path, const std::string& bytes);

}  // namespace tumble
