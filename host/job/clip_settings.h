// The job's [clip] table and its [[clips]] rules, which overrule the guesses about a clip.
#pragma once

#include "host/job/job.h"
#include "host/job/value.h"

namespace tumble {

/// The table's keys, each with the prefix "clip.".
std::vector<std::string> clip_keys();

/// `value` is the [clip] table, or a key within it.
void read_clip_setting(ClipOptions& options, const Value& value);

std::vector<ClipRule> read_clip_rules(const Value& value);

/// A line of TOML for each option that is set.
std::string toml_lines(const ClipOptions& options);

/// Whether `clip.rig` names a file.
bool is_rig_file(const std::string& rig);

}  // namespace tumble
