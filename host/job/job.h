// A run's settings. docs/jobs.md describes each.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/job/distribution.h"
#include "host/ragdoll/fit_options.h"
#include "kernels/data/batch.h"
#include "kernels/data/model.h"

namespace tumble {

enum class Compression { kFast, kNone };

/// Options for the clips whose paths match a pattern.
struct ClipRule {
  std::string match;
  ClipOptions options;

  bool matches(const std::string& path) const;
};

struct Job {
  std::string preset;
  std::vector<std::string> inputs;
  std::int64_t episodes = 1;       // per clip
  std::optional<double> duration;  // the clip's own, if there is none
  double fps = 30;
  std::int64_t seed = 0;
  std::vector<std::string> fields;
  Compression compress = Compression::kFast;

  FitOptions fit;  // for every clip
  std::vector<ClipRule> clip_rules;
  std::map<std::string, std::shared_ptr<const RigAsset>> rig_files;  // by path

  struct Physics {
    double min_step_rate = 240;
    std::int64_t passes = 8;
    double gravity = 9.81;
    bool self_collision = true;
    bool joint_limits = true;
  } physics;

  struct Start {
    Distribution phase = Distribution::fixed(0);
    Distribution velocity = Distribution::fixed(0);
    Distribution lift = Distribution::fixed(0);
  } start;

  struct Character {
    kernel::Drive state = kernel::Drive::kPowered;
    Distribution mass_scale = Distribution::fixed(1);
    Distribution strength = Distribution::fixed(1);
    Distribution friction = Distribution::fixed(0.8);
  } character;

  kernel::ControllerModel<double> controller = {{0, 100, 0, 100, 0, 0}, {0, 1000, 0, 1000, 0, 0}};

  /// With the rules that match laid over `fit`, in order.
  FitOptions fit_options(const std::string& path) const;
  int steps_per_frame() const;
  double step_rate() const { return fps * steps_per_frame(); }
  kernel::StepSettings step_settings() const;
};

/// One setting from the command line. `value` is TOML, or else plain text.
struct Override {
  std::string key, value;
  std::string origin;  // as the user typed it, for messages
};

/// The layers of a job. Each is laid over those before it.
struct JobRequest {
  std::string preset;  // if empty: the job file's, or else "track"
  std::string job_file;
  std::vector<Override> overrides;
  std::vector<std::string> inputs;
};

/// Throws InputError.
Job resolve_job(const JobRequest& request);

/// Every setting, as a job file that resolves to the same job.
std::string to_toml(const Job& job);

/// The settings that shape an episode, as text to hash. Those at their defaults are left out, so
/// that a later version's new settings do not change it.
std::string physical_settings(const Job& job);

}  // namespace tumble
