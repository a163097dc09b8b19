// A clip's policy, in the form that its episodes follow. host/feedback learns the policy.
#pragma once

#include "host/core/spool_file.h"
#include "host/episode/episode.h"
#include "host/sim/traits.h"

namespace tumble {

/// Planning's share of the work on a clip's lead. Learning is the rest.
inline constexpr double kPlanShareOfLead = 0.4;

struct Policy {
  Traits traits;
  double scale;       // takes the fitted ragdoll's lengths to the policy's
  double start_time;  // in the fitted motion
  int frames;
  /// Whether the policy ends where the planner lost the clip with every character that was tried.
  bool ends_lost = false;
  /// The rows of kernels/data/policy.h. They stay on the disk, and are paged in as they are read.
  MappedBytes bytes = {};

  kernel::PolicyRows rows() const {
    return {reinterpret_cast<const float*>(bytes.view().data()), frames};
  }
};

/// Makes the episode follow the policy, if the policy covers the episode's start. If the job's
/// starts are random,
/// the episode takes the plan's state there as its own.
void attach_policy(const Job& job, std::shared_ptr<const Policy> policy, Episode& episode);

/// Whether the feedback alone may carry the episode to its end, with no planner standing by.
bool is_carried(const Job& job, const Episode& episode);

}  // namespace tumble
