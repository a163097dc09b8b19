#include "host/sim/policy.h"

#include <cmath>

#include "host/sim/record.h"

namespace tumble {

void attach_policy(const Job& job, std::shared_ptr<const Policy> policy, Episode& episode) {
  const auto frame =
      static_cast<int>(std::lround((episode.start_time - policy->start_time) * job.fps));
  if (frame < 0 || frame >= policy->frames) {
    return;
  }
  if (job.has_random_start()) {
    const Ragdoll& ragdoll = episode.source->fit.ragdoll;
    const kernel::RigSize rig{.bodies = static_cast<int>(ragdoll.bodies.size()),
                              .controls = count_controls(ragdoll)};
    const int period = job.frames_per_period();
    const auto* bodies = reinterpret_cast<const kernel::PlannedBody*>(
        policy->rows().rows + std::int64_t{frame / period} * kernel::PolicyLayout(rig, period).row);
    const auto add = [&](const kernel::Vec3<float>& v, double scale) {
      for (const float number : {v.x, v.y, v.z}) {
        episode.planned_start.push_back(static_cast<float>(number / scale));
      }
    };
    for (const kernel::PlannedBody& body : std::span(bodies, rig.bodies)) {
      add(body.pos, policy->scale);
      episode.planned_start.push_back(body.quat.w);
      add(body.quat.v, 1);
      add(body.vel, policy->scale);
      add(body.angular_velocity, 1);
    }
  }
  episode.policy_frame = frame;
  episode.policy = std::move(policy);
}

bool is_carried(const Job& job, const Episode& episode) {
  return episode.policy && !episode.actions && !episode.has_strayed && episode.events.empty() &&
         !job.recovers() && episode.policy_frame + episode.frames <= episode.policy->frames;
}

}  // namespace tumble
