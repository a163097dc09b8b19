#pragma once

#include <memory>
#include <string>
#include <vector>

#include "host/analysis/gait.h"
#include "host/fit/fit.h"
#include "host/import/clip_format.h"
#include "host/job/job_files.h"
#include "host/source/selection.h"

namespace tumble {

/// A clip that has been read and fitted.
struct Source {
  std::string path;
  std::string sha256;
  std::vector<Bone> bones;
  int rows = 0;
  SourceForm form;
  std::vector<PlateRecording> plates;
  /// The job's overrides for this clip, as TOML. A file stands as its hash, not its path.
  std::string overrides;
  Fit fit = {};
  std::vector<std::string> labels = {};  // for each of the labeller's names
  std::vector<SensorSite> sensors = {};
  int max_obstacles = 0, max_patches = 0;  // in any of its episodes
  std::vector<Swing> swings = {};          // only if the job needs them

  kernel::FrameDims frame_dims() const {
    return {static_cast<int>(fit.ragdoll.bodies.size()), static_cast<int>(sensors.size())};
  }

  /// The name of the bone at each body's origin, or "".
  std::vector<std::string> origin_names() const;
};

/// The text for `Source::overrides`.
std::string recorded_overrides(const FitOptions& options);

/// `options` is the job's for this path.
ReadRequest read_request(const std::string& path, const Job& job, const FitOptions& options);

/// The request that reads a dataset's clip again, from its recorded overrides.
ReadRequest recorded_request(const std::string& path, double frame_time,
                             const std::string& overrides);

/// Reads a clip and fits a ragdoll to it. Throws InputError.
std::shared_ptr<const Source> load_source(const std::string& path, const Job& job);

bool can_load(const std::string& path, const Job& job);

}  // namespace tumble
