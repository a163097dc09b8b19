// All that `score` does, for the command, Python and the C++ library.
#pragma once

#include "host/run/request.h"
#include "host/score/scoring.h"

namespace tumble {

struct ScoreOptions {
  std::string report;      // the path of an HTML report, or empty
  bool any_floor = false;  // see scoring::Request
};

/// Scores the request's clips. Its output, if any, is the table, or the report if it ends in .html.
/// Throws InputError, before any work if the files could not be written.
scoring::Scores score_job(const RunRequest& asked, const ScoreOptions& options,
                          const RunListener& listener);

}  // namespace tumble
