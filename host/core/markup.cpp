#include "host/core/markup.h"

#include <fmt/format.h>

namespace tumble {

std::string escape_markup(std::string_view text) {
  // An XML parser would turn a bare newline in an attribute into a space.
  constexpr std::string_view kSpecial = "<>&\"'\n";
  std::string escaped;
  for (const char c : text) {
    const bool is_special = kSpecial.find(c) != std::string_view::npos;
    escaped += is_special ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return escaped;
}

}  // namespace tumble
