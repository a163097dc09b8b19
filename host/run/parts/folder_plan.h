// Agrees on a folder's plan with any other processes, with no lock.
#pragma once

#include "host/run/parts/plan_change.h"
#include "host/run/run.h"

namespace tumble {

/// Plans the job into the folder, lets `check` refuse the plan, and then applies it. A plan that
/// replaces a dataset is left for the caller to apply. If this function throws InputError, nothing
/// has changed.
PlanChange settle_plan(const Job& job, const RunOptions& options, const RunListener& listener,
                       const std::function<void(const PlanChange&)>& check);

/// The manifest that `settle_plan` would give. It writes nothing.
Manifest preview_plan(const Job& job, const RunOptions& options, const RunListener& listener);

}  // namespace tumble
