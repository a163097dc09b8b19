// A crowd is a set of characters, drawn as the job draws them, that are stepped along a window of a
// policy.
#pragma once

#include "host/sim/batch.h"
#include "kernels/cpu/launcher.h"

namespace tumble {

class Crowd {
 public:
  /// The episodes must have a policy, which need have no rows yet. `first_row` is the plan's first.
  Crowd(const Job& job, const kernel::cpu::InstructionSet& set, std::span<Episode> episodes,
        const float* first_row);

  int size() const { return static_cast<int>(batch_.specs.size()); }
  const kernel::Topology& rig() const { return *batch_.topology; }

  /// Steps every character along the policy's `rows`. The caller need not set `run.batch`.
  void run(kernel::CrowdRun run, const float* rows);

  /// Puts the characters back at the window's start.
  void rewind() { now_ = start_; }
  /// Saves the characters' present state, which `advance` makes the window's start.
  void mark() { mark_ = now_; }
  void advance() { start_ = mark_; }

 private:
  const kernel::cpu::InstructionSet& set_;
  HostBatch batch_;
  std::int64_t tile_floats_;  // that are kept from step to step
  std::vector<float> start_, mark_, now_;
};

}  // namespace tumble
