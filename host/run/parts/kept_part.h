// A part that an earlier run made, checked before it is kept.
#pragma once

#include "host/dataset/manifest.h"

namespace tumble {

struct KeptPart {
  std::vector<std::string> sha256;  // of each task's clip; empty if it was skipped
  std::int64_t diverged = 0;
};

/// Reads every byte of a part. Returns nothing if it is missing or damaged, and so must be made.
/// Throws InputError for a file that may be of value: another run's, one with other labels, or one
/// that another program has changed.
std::optional<KeptPart> read_kept_part(const std::string& folder, const Manifest& manifest,
                                       std::size_t part);

}  // namespace tumble
