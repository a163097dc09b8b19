// A planned episode, as the rows of a policy that has no gains yet.
#pragma once

#include "host/sim/batch.h"
#include "kernels/cpu/launcher.h"

namespace tumble {

class PlanRows {
 public:
  /// The episode must have its actions.
  PlanRows(const Job& job, const kernel::cpu::InstructionSet& set, Episode planned);

  const CharacterInstance& character() const;
  /// Takes the fitted ragdoll's lengths to those of a body of human size.
  double scale() const { return scale_; }

  /// Appends the next period's row.
  void add_row(const kernel::PolicyLayout& layout, std::vector<float>& rows);

 private:
  kernel::Batch view();
  /// A joint's target after so many frames, in the clip's axes.
  Rotation target(int frames, int body) const;

  const Job& job_;
  Episode planned_;
  HostBatch batch_;
  kernel::EpisodeResult result_;
  kernel::cpu::SlicedTile tile_;
  double scale_;
  int frame_ = 0;
};

}  // namespace tumble
