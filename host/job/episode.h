#pragma once

#include <array>
#include <memory>

#include "host/job/job.h"
#include "host/job/source.h"

namespace tumble {

/// What an episode drew, or was given, for each setting that may be random.
struct Draws {
  double phase = 0;
  std::array<double, 3> velocity = {};
  double lift = 0;
  double mass_scale = 1;
  double strength = 1;
  double friction = 0;
};

struct DrawnValue {
  const char* key;
  const char* unit;
  std::vector<double> values;
};

/// It depends only on its clip's content, the physical settings, the seed and its number.
struct Episode {
  std::shared_ptr<const Source> source;
  std::int64_t id = 0;
  std::int64_t number = 0;
  Draws drawn;
  double start_time = 0;    // in the fitted motion
  bool holds_pose = false;  // whether the clip is too short to have any motion to follow
  int frames = 0;

  /// The clip's ragdoll, with the drawn mass and strength.
  Ragdoll ragdoll() const;
};

class EpisodeMaker {
 public:
  explicit EpisodeMaker(const Job& job) : job_(job), settings_(physical_settings(job)) {}

  Episode make(std::shared_ptr<const Source> source, std::int64_t number) const;

 private:
  const Job& job_;
  std::string settings_;
};

/// The draws of the settings that this job makes random.
std::vector<DrawnValue> drawn_values(const Job& job, const Draws& drawn);

}  // namespace tumble
