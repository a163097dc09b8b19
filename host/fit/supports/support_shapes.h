// The fewest simple shapes that lie under some contacts, and stand in the way of none of the
// motion.
#pragma once

#include "host/fit/supports/swept_space.h"

namespace tumble::supports {

/// Whether the motion leaves room for even the smallest support under a contact. If `is_lenient`,
/// fingers may point into it.
bool has_room_under(const StaticContact& contact, const SphereSet& space, bool is_lenient);

struct Support {
  Shape box;
  std::string reason;
};

/// `needed` are in order of time. `on_floor` are the feet's contacts there, from which a ramp may
/// rise. There are at most `max_count` supports, for the earliest contacts.
std::vector<Support> fit_supports(const std::vector<StaticContact>& needed,
                                  const std::vector<StaticContact>& on_floor,
                                  const SphereSet& space, int max_count);

}  // namespace tumble::supports
