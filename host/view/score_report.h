#pragma once

#include "host/score/scoring.h"

namespace tumble::scoring {

/// One HTML file, with the worst clips at their worst moments. It reads those clips again.
std::string make_report(const Request& request, const std::vector<ClipScore>& scores);

}  // namespace tumble::scoring
