#pragma once

#include <string_view>

#include "host/view/picture.h"

namespace tumble {

inline constexpr int kLetterHeight = 14;

/// In capitals, with "?" for whatever it has no shape for. Returns where the text ends.
int draw_text(Canvas& canvas, int left, int top, std::string_view text, const Colour& colour);

}  // namespace tumble
