#include "host/source/clip_outcome.h"

#include <algorithm>

#include "host/core/text.h"

namespace tumble {

bool report_outcome(const ClipOutcome& outcome, const ClipListener& listener) {
  std::ranges::for_each(outcome.warnings, listener.warning);
  if (outcome.fault) {
    listener.skipped(*outcome.fault);
  }
  return !outcome.fault;
}

void refuse_unread_clips(std::size_t clips) {
  throw InputError("none of the {} could be read", counted(static_cast<long long>(clips), "clip"));
}

}  // namespace tumble
