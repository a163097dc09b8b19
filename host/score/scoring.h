// Scores all of a job's clips.
#pragma once

#include <variant>

#include "host/score/score.h"
#include "host/source/clip_outcome.h"

namespace tumble::scoring {

struct Scores {
  std::vector<ClipScore> rows;
  /// The clips that could not be read, each with its place among all the clips.
  std::vector<std::pair<std::size_t, std::string>> skipped;
};

/// Receives the scores so far, and the share of the clips that is done. It may throw, to stop.
using OnScores = std::function<void(const Scores& so_far, double share_done)>;

/// In the order of the clips. Throws InputError if none can be read.
Scores score_clips(const Request& request, const ClipListener& listener, const OnScores& progress);

using Cell = std::variant<std::string, double, std::int64_t>;

/// A row of the table, by the names of its columns.
std::vector<std::pair<std::string, Cell>> cells_of(const ClipScore& score);

std::string make_csv(const std::vector<ClipScore>& scores);

}  // namespace tumble::scoring
