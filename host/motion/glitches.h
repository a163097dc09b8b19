// Faults of capture: a bone that jumps away for a few rows, or jumps and stays.
#pragma once

#include <string>
#include <vector>

#include "host/motion/clip.h"

namespace tumble {

struct Glitch {
  enum Kind {
    kSpike,     // it came back, and the rows between are interpolated
    kSnap,      // a rotation that stayed, which is spread over the rows around it
    kTeleport,  // a move that stayed, which is taken out of all the later rows
  };

  Kind kind;
  int bone;
  int row;  // the first that is wrong
};

struct GlitchSearch {
  std::vector<int> bones;
  int first_row, end_row;
  double frame_time;
  double size;  // a leg's length, or the like, in the file's unit
};

/// Mends the clip. The glitches come in the order of their rows.
std::vector<Glitch> repair_glitches(Clip& clip, const GlitchSearch& search);

/// One line that tells of them all.
std::string describe_glitches(const Clip& clip, const std::vector<Glitch>& glitches);

}  // namespace tumble
