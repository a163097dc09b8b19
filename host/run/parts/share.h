// What one process has left to do in a folder.
#pragma once

#include "host/run/clip_reader.h"
#include "host/run/parts/plan_change.h"

namespace tumble {

struct Share {
  /// A part to make.
  struct File {
    std::size_t part;
    FileStamp replaced;             // of the file that has its name now, if any
    std::vector<std::size_t> work;  // each task's index in the workload
  };
  /// Stands in `clips` for a task that is skipped because a later part has it.
  static constexpr std::int64_t kRetried = -1;

  std::vector<File> files;
  Workload workload;
  std::vector<std::int64_t> clips;  // each work item's row in the manifest
  FolderSummary tally;              // of the parts that are kept
};

/// Checks the shard's finished parts and lists the rest, writing nothing. Throws InputError if a
/// clip has changed since a finished part was made from it.
Share find_share(const Job& job, const RunOptions& options, const PlanChange& plan,
                 const RunListener& listener);

}  // namespace tumble
