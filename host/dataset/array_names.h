// The names of the dataset's arrays that several readers share, as paths within a rig's group.
// host/recording describes each array where it writes it.
#pragma once

#include <string>
#include <string_view>

namespace tumble::array_names {

/// The group that holds a group for each rig.
inline constexpr const char* kRigs = "rigs";

inline constexpr const char* kEpisodeId = "episodes/id";
inline constexpr const char* kEpisodeNumber = "episodes/number";
inline constexpr const char* kEpisodeSegment = "episodes/segment";
inline constexpr const char* kEpisodeFirst = "episodes/first";
inline constexpr const char* kEpisodeLength = "episodes/length";
inline constexpr const char* kEpisodeStatus = "episodes/status";
inline constexpr const char* kEpisodeClipTime = "episodes/clip_time";
inline constexpr const char* kEpisodeGravity = "episodes/gravity";
inline constexpr const char* kEpisodeTrackingError = "episodes/tracking_error";
inline constexpr const char* kClipPath = "clips/path";
inline constexpr const char* kClipFrameTime = "clips/frame_time";
inline constexpr const char* kClipLastRow = "clips/last_row";
inline constexpr const char* kBodyName = "bodies/name";
inline constexpr const char* kBodyParent = "bodies/parent";

inline std::string rig_group(const std::string& rig) { return std::string(kRigs) + "/" + rig; }

/// The full path of an array or group of a rig.
inline std::string in_rig(const std::string& rig, const std::string& name) {
  return rig_group(rig) + "/" + name;
}

inline std::string frame_field(const std::string& field) { return "frames/" + field; }

/// An array's name within its table, as "id" is for "episodes/id".
constexpr const char* column_of(const char* array) {
  return array + std::string_view(array).find('/') + 1;
}

}  // namespace tumble::array_names
