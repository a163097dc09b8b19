// The Simulator as a task for reinforcement learning. docs/reference/environment.md defines it.
#pragma once

#include "host/simulator/simulator.h"

namespace tumble {

/// Drawing an episode takes the host as long as many frames do. So episodes are drawn ahead into a
/// pool on the device, and a character restarts by copying one. Not thread-safe.
class ImitationTask {
 public:
  struct Options {
    kernel::ImitationSettings settings;
    std::int64_t starts = 0;  // the pool's size; 0 to choose it by the clips' length
    int max_frames = INT32_MAX;
  };

  /// One call's results, on the device. No later call changes them while their memory is held.
  struct Results {
    kernel::ImitationOutputs arrays;
    std::shared_ptr<void> observation_memory, other_memory;
  };

  /// Takes the simulator over, so only its fields may be used from then on.
  ImitationTask(Simulator& simulator, const Options& options);

  const Simulator& simulator() const { return simulator_; }
  int observation_width() const;

  /// Draws a new pool, and restarts every character.
  Results reset(std::uint64_t seed);
  /// Restarts these characters.
  Results restart(Simulator::Indices characters);
  /// Restarts those whose episodes have ended. If none has, this changes no later draw.
  Results restart_ended() { return run(nullptr, true); }
  /// `actions` is [character][joint][3]. With `restarts`, the characters whose episodes had ended
  /// restart instead of acting.
  Results step(const Simulator::Input& actions, bool restarts);

 private:
  using Array = Simulator::Array;

  void draw_pool(std::int64_t first_number);
  void mark_over(const std::vector<std::uint8_t>& marks);
  std::shared_ptr<void> free_block(std::vector<std::shared_ptr<void>>& blocks,
                                   std::int64_t width) const;
  Results run(const float* actions, bool restarts);

  Simulator& simulator_;
  Options options_;
  std::vector<std::int64_t> all_;  // the characters' numbers
  kernel::StartPool pool_;

  // These live in the device's memory.
  Array labels_, is_over_;
  std::vector<Array> starts_;  // for each of the simulator's arrays, the plans and the labels
  std::shared_ptr<void> restarted_, intervals_, ramps_;
  std::vector<std::shared_ptr<void>> observation_blocks_, other_blocks_;
};

}  // namespace tumble
