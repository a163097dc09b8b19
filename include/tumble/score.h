// How well a real body could do each clip, as `tumble score` tells.
#pragma once

#include "tumble/request.h"

namespace tumble::api {

/// A row of the command's table.
struct ClipScore {
  std::string path;
  double score;  // from 0 to 1
  /// All the columns, by name. An empty cell is NaN.
  std::map<std::string, double> numbers;
  std::map<std::string, std::string> texts;
};

struct ScoreOptions {
  std::string report = {};  // the path of an HTML report
  bool any_floor = false;   // whether a floor away from the file's zero is no fault
};

/// A clip that cannot be read has no row. The request's output, if it has one, is a .csv table.
TUMBLE_API std::vector<ClipScore> score(const Request& request, const ScoreOptions& options = {});

}  // namespace tumble::api
