#pragma once

#include "host/job/job.h"

namespace tumble {

/// Parses the job, and reads the files that its settings name. Throws InputError.
Job load_job(const JobRequest& request);

}  // namespace tumble
