#pragma once

#include <string>
#include <string_view>

namespace tumble {

/// Escapes text for an element or a quoted attribute, in XML or HTML. Control characters other than
/// the newline, and invalid UTF-8, pass through: use `printable` first if the text may have them.
std::string escape_markup(std::string_view text);

}  // namespace tumble
