// What a dataset holds, without its frames.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/store/reader.h"

namespace tumble {

struct RigContents {
  std::string name;
  std::vector<std::string> bodies, clips, fields, drawn;
  std::int64_t episodes = 0, frames = 0;
  std::int64_t diverged = 0, lost = 0, otherwise_failed = 0;
};

struct DatasetContents {
  int format_version = 0, physics_version = 0;
  std::string software, device, job;
  double fps = 0, step_rate = 0;
  std::vector<RigContents> rigs;
  std::vector<std::string> skipped_paths, skipped_reasons;
};

/// Throws InputError if the file is damaged, is not Tumble's, or is from a later version.
DatasetContents read_contents(const std::string& path);

}  // namespace tumble
