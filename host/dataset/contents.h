// What a dataset holds, without its frames.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tumble {

struct RigContents {
  std::string name;
  std::vector<std::string> bodies, clips, fields, drawn;
  std::int64_t episodes = 0, frames = 0;
  std::int64_t diverged = 0, lost = 0, otherwise_failed = 0;
  std::int64_t assisted = 0;  // episodes that forces from outside helped along
};

struct FolderProgress {
  std::int64_t parts = 0, parts_done = 0, planned_episodes = 0;
  double share_done = 0;  // of the planned cost
  /// The time since the last part appeared, and the time left at the rate of the latest parts.
  std::optional<double> seconds_idle, seconds_left;
};

struct DatasetContents {
  int format_version = 0, physics_version = 0;
  std::string software, device, job;
  double fps = 0, step_rate = 0;  // zero until a folder has a part
  std::vector<RigContents> rigs;
  std::vector<std::pair<std::string, std::string>> skipped;  // paths and reasons
  std::optional<FolderProgress> folder;

  bool is_complete() const { return !folder || folder->parts_done == folder->parts; }
};

/// For a folder, reads only the finished parts. Throws InputError if a file is damaged, is not
/// Tumble's, or is from a later version.
DatasetContents read_contents(const std::string& path);

}  // namespace tumble
