#pragma once

#include <functional>

#include "host/job/job.h"
#include "host/source/clip_outcome.h"

namespace tumble {

/// The clips among the job's files and folders, each once. Folders are searched recursively, in the
/// order of their names, and a file with several motions gives a clip for each. Throws InputError
/// if an input is missing or there is no clip.
std::vector<std::string> find_clips(const Job& job,
                                    const std::function<void(const std::string&)>& warn);

/// As `find_clips`, and it warns of each [[clips]] rule or shape that matches none of them.
std::vector<std::string> find_job_clips(const Job& job, const ClipListener& listener);

}  // namespace tumble
