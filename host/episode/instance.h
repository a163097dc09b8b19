// An episode with all its numbers drawn: its character, and what its events do to each body.
#pragma once

#include "host/episode/episode.h"

namespace tumble {

class EpisodeInstance {
 public:
  EpisodeInstance(const Job& job, const Episode& episode);

  const CharacterInstance& character() const { return character_; }
  std::vector<kernel::BodyDrive<double>> drives_at(std::int64_t step) const;

  /// The steps at which something starts or stops changing, in order, from 0 to the episode's end.
  std::vector<std::int64_t> breaks() const;

  /// The step at which the character's fall starts, or `kForever`.
  std::int64_t fall_step() const { return fall_step_; }
  /// The step from which the reflexes wait for `reflex_delay` seconds, and then act.
  std::int64_t alarm_step() const { return alarm_step_; }
  double reflex_delay() const { return reflex_delay_; }
  /// The event that led to the fall, or with no fall the first disturbance. Null with neither.
  const Event* cause() const { return cause_ ? &*cause_ : nullptr; }

  /// An event with its numbers drawn.
  struct Effect {
    Event event;
    Vector force = Vector::Zero(), point = Vector::Zero();
    double value = 0;  // a friction, or the final strength
    std::vector<std::pair<std::int64_t, double>> curve = {};
    std::vector<Gains> gains = {};
    int obstacle = 0;  // a trip's, in the character's `scene`
  };
  const std::vector<Effect>& effects() const { return effects_; }

 private:
  void find_fall(const Job& job, const Episode& episode);

  CharacterInstance character_;
  std::int64_t steps_;
  std::vector<Effect> effects_;
  bool has_reflexes_;
  std::int64_t fall_step_ = kForever, alarm_step_ = kForever;
  std::int64_t judged_steps_ = kForever;  // for which the character should keep to the clip's path
  double reflex_delay_ = 0;
  std::optional<Event> cause_;
};

}  // namespace tumble
