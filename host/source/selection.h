// Resolves the names, patterns and groups by which a job selects bodies.
#pragma once

#include <bit>
#include <bitset>

#include "host/fit/fit.h"
#include "host/job/job.h"

namespace tumble {

using BodySet = std::bitset<kernel::kMaxBodies>;

/// The lowest index in a set, which must not be empty.
inline int first_body(BodySet set) { return std::countr_zero(set.to_ullong()); }

/// The group by which an event selects the body that its `after` event pushed.
inline constexpr const char* kStruck = "struck";

/// What an event's names stand for at the moment that it happens.
struct Moment {
  BodySet struck;
  std::optional<int> swing_side;  // 0 for the left leg, and 1 for the right
};

/// Whether the event waits for a phase of the gait, or selects a leg by what it is doing.
bool needs_gait(const EventRule& rule);

/// The humanoid's pelvis, abdomen and chest. In another rig: the root, each body where limbs fork,
/// and those between.
BodySet trunk_bodies(const Fit& fit);

/// A name is a body's own, a group's, or a pattern. Throws InputError if one matches nothing.
BodySet select_bodies(const Selection& selection, const Fit& fit, const Moment& moment = {});

BodySet select_bodies(const BodyRule& rule, const Fit& fit);
BodySet select_bodies(const EventRule& rule, const Fit& fit, const Moment& moment);

/// Calls `visit(rule, body)` for [character] and then each [bodies.*] rule, on each rule's bodies.
template <class Visit>
void for_each_ruled_body(const Job& job, const Fit& fit, const Visit& visit) {
  const int count = static_cast<int>(fit.ragdoll.bodies.size());
  for (int b = 0; b < count; ++b) {
    visit(job.character, b);
  }
  for (const BodyRule& rule : job.bodies) {
    const BodySet chosen = select_bodies(rule, fit);
    for (int b = 0; b < count; ++b) {
      if (chosen[b]) {
        visit(rule, b);
      }
    }
  }
}

struct SensorSite {
  std::string name;
  int body;
  int rule;  // its index in the job's sensors; −1 if the job has none, and every body gets one
};

/// The sensors on this ragdoll, or none if the job stores no readings. Throws InputError.
std::vector<SensorSite> find_sensor_sites(const Job& job, const Fit& fit);

}  // namespace tumble
