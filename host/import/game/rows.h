// A take's keys, which may come at any times, as evenly spaced rows.
#pragma once

#include "host/import/game/graph.h"

namespace tumble::game {

struct Rows {
  double count = 1;
  double first = 0, spacing = 0;  // in the take's own time
  double frame_time = 1.0 / 30;   // the spacing, without the rounding of the keys' times
  bool has_steps = false;         // whether poses are held for several rows, and then jump
  std::string doubt = "";         // about the take's range, with its cure
};

/// `uses_range` says whether to keep to the take's stated range, and is guessed if it is not set.
Rows find_rows(const Graph& graph, const Take& take, const Keys& keys,
               std::optional<bool> uses_range);

}  // namespace tumble::game
