// Plans a clip once, and decides which of its episodes follow that plan.
#pragma once

#include "host/sim/backend.h"

namespace tumble {

/// A clip's lead: the planned episode that its other episodes follow, with the policy learnt around
/// that plan. A lead depends only on the clip and the job.
class Lead {
 public:
  /// Every episode is planned for itself.
  Lead() = default;
  /// Does only the work that the episodes up to `last_number` need.
  Lead(const Job& job, const std::shared_ptr<const Source>& source, std::int64_t last_number,
       const Backend& backend);

  /// An episode with its policy, if it follows one. For an episode that was planned as a candidate
  /// lead, this returns the planned segments with their actions.
  std::vector<Episode> make(const Job& job, const EpisodeMaker& maker,
                            const std::shared_ptr<const Source>& source, std::int64_t number) const;

 private:
  std::vector<std::vector<Episode>> planned_;  // by number
  std::int64_t first_follower_ = INT64_MAX;
  std::shared_ptr<const Policy> policy_;
};

}  // namespace tumble
