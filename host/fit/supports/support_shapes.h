// The fewest simple shapes that lie under some rests, and stand in the way of none of the motion.
#pragma once

#include "host/fit/supports/swept_space.h"

namespace tumble::supports {

/// Whether the motion leaves room for even the smallest support under a rest. If `is_lenient`,
/// fingers may point into it.
bool has_room_under(const Rest& rest, const SphereSet& space, bool is_lenient);

struct Support {
  Shape box;
  std::string reason;
};

/// `needed` are in order of time. `on_floor` are the feet's rests there, from which a ramp may
/// rise. There are at most `max_count` supports, for the earliest rests.
std::vector<Support> fit_supports(const std::vector<Rest>& needed,
                                  const std::vector<Rest>& on_floor, const SphereSet& space,
                                  int max_count);

}  // namespace tumble::supports
