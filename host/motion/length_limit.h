// The limit on a clip's length. A fit's time and memory follow the seconds, however few the rows.
#pragma once

#include <cmath>
#include <optional>
#include <string>

namespace tumble {

inline constexpr double kMaxClipSeconds = 7200;

/// How long the part of a clip that a job uses may last.
struct LengthLimit {
  double seconds = HUGE_VAL;
  std::optional<int> first_row = {}, last_row = {};  // the job's cut

  /// Throws InputError if a clip of these rows, once it is cut, is too long.
  void check(const std::string& path, int rows, double frame_time) const;
};

}  // namespace tumble
