// Episodes so long that a tile's frames do not fit in memory. They are stepped a slice at a time
// into a spool file, and read back episode by episode.
#pragma once

#include <filesystem>

#include "host/sim/backend.h"
#include "kernels/cpu/launcher.h"

namespace tumble {

/// Steps the episodes, on all the threads, before it returns.
std::shared_ptr<RunningBatch> run_spooled(const Job& job, const kernel::cpu::InstructionSet& set,
                                          std::vector<Episode> episodes,
                                          const std::filesystem::path& folder,
                                          const OnProgress& on_progress);

}  // namespace tumble
