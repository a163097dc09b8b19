// A job's fixed set of people. docs/reference/events.md has the profiles' sources.
#pragma once

#include "host/job/job.h"
#include "host/job/keys.h"

namespace tumble {

struct Subject {
  std::string name;
  double height, mass, strength, reaction_time;
};

Keys<SubjectRule> subject_keys();

/// Fills each table from its profile, and stops [character] from varying what a subject fixes.
/// Throws InputError.
void settle_subjects(Job& job);

/// The subject of an episode, if the job has any. A clip's episodes take them in turn.
std::optional<Subject> draw_subject(const Job& job, const std::string& clip_sha256,
                                    std::int64_t number);

}  // namespace tumble
