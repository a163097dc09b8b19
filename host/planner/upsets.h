// What an episode's planner may know of its events, and from when.
#pragma once

#include "host/episode/instance.h"

namespace tumble {

/// The events that may upset the balance. Each is *felt* a reaction time after it begins. Times are
/// counts of frames, and so stand for the moments between frames.
class Upsets {
 public:
  Upsets(const Job& job, const EpisodeInstance& instance);

  bool any_begun(int frame) const { return !all_.empty() && all_[0].begun <= frame; }
  /// The last frame before the first upset or halt.
  int last_calm_frame() const { return std::min(all_.empty() ? halt_ : all_[0].begun - 1, halt_); }
  /// Whether an upset has begun, and is not yet felt.
  bool is_unaware(int frame) const;
  /// Whether an upset is still to begin, by the frame `last`.
  bool any_due(int frame, int last) const;
  /// The next frame at which an upset is felt, or INT32_MAX.
  int next_felt(int frame) const;
  /// A bit for each trip's obstacle in the character's scene that has, or has not, been felt.
  std::uint64_t obstacles(int frame, bool are_felt) const;
  bool is_halted(int frame) const { return frame >= halt_; }

 private:
  struct Upset {
    int begun, felt;
    std::uint64_t obstacle;
  };

  std::vector<Upset> all_;
  int halt_ = INT32_MAX;
};

}  // namespace tumble
