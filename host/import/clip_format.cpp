#include "host/import/clip_format.h"

#include "host/core/error.h"
#include "host/core/text.h"
#include "host/motion/smpl.h"

namespace tumble {

std::filesystem::path side_file_path(const std::string& clip, const std::string& uri) {
  return std::filesystem::path(clip).parent_path() / percent_decoded(uri);
}

Clip fit_requested_points(PointClip points, const ReadRequest& request) {
  request.length_limit.check(request.path, points.clip.rows, points.clip.frame_time);
  return fit_points(std::move(points), request.markers, request.fits_quickly);
}

ClipPreview human_preview(double seconds) {
  ClipPreview preview{seconds};
  preview.clip.bones = smpl::skeleton(smpl::kBodyJoints);
  return preview;
}

std::optional<double> metres_in(std::string_view unit) {
  const std::string name = lower_case(unit);
  return name == "mm"   ? 0.001
         : name == "cm" ? 0.01
         : name == "m"  ? std::optional(1.0)
                        : std::nullopt;
}

void refuse_stand_in(std::string_view text, const std::string& path) {
  using namespace std::string_view_literals;
  const std::string start = lower_case(trimmed(text.substr(0, 512)));
  const char* what = nullptr;
  if (start.find_first_not_of(" \t\r\n\0"sv) == std::string::npos) {
    what = "the file is empty; export or download it again";
  } else if (start.starts_with("version https://git-lfs")) {
    what = "this is a Git LFS pointer, not the clip; fetch the clip with `git lfs pull`";
  } else if (start.starts_with("<!doctype html") || start.starts_with("<html")) {
    what = "this is an HTML page, not a clip; download the raw file";
  } else if (start.starts_with("pk\x03\x04") || start.starts_with("\x1F\x8B")) {
    what = "this is a compressed archive, not a clip; unpack it";
  }
  if (what != nullptr) {
    throw InputError("{}:1: {}", path, what);
  }
}

}  // namespace tumble
