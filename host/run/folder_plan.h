// Agrees on a folder's plan with any other processes, with no lock.
#pragma once

#include "host/run/run.h"
#include "host/store/manifest.h"

namespace tumble {

/// Makes the folder and its manifest, or adds to them, and returns the manifest. Throws InputError
/// if the job does not suit the folder or no clip can be read, and has then changed nothing.
Manifest settle_plan(const Job& job, RunOptions options, const RunListener& listener);

/// What `settle_plan` would return. It writes nothing.
Manifest preview_plan(const Job& job, const RunOptions& options, const RunListener& listener);

/// Removes the temporary files that killed processes left, but for those of unfinished parts:
/// another process may be writing them.
void sweep_folder(const std::string& folder);

}  // namespace tumble
