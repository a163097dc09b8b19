#include "host/motion/length_limit.h"

#include <algorithm>

#include "host/core/error.h"

namespace tumble {

void LengthLimit::check(const std::string& path, int rows, double frame_time) const {
  const int first = first_row.value_or(0);
  const int last = std::min(last_row.value_or(rows - 1), rows - 1);
  const double length = (last - first) * frame_time;
  if (length > seconds) {
    throw InputError(
        "{}: rows {} to {} last {:.0f} s at {:g} Hz, and the limit is {:.0f} s; cut it with "
        "clip.first_row and clip.last_row, or correct clip.frame_rate",
        path, first, last, std::ceil(length), 1 / frame_time, seconds);
  }
}

}  // namespace tumble
