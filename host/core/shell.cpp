#include "host/core/shell.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/core/text.h"

namespace tumble {
namespace {

std::string shell_word(const std::string& word) {
  constexpr const char* kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string::npos) {
    return word;
  }
  const bool needs_codes = word != printable(word) || word.find('\n') != std::string::npos;
  std::string text = needs_codes ? "$'" : "'";
  for (const char c : word) {
    const auto code = static_cast<unsigned char>(c);
    if (needs_codes && (code < ' ' || code > '~' || c == '\'' || c == '\\')) {
      text += fmt::format("\\{:03o}", code);
    } else {
      text += c == '\'' ? "'\\''" : std::string(1, c);
    }
  }
  return text + "'";
}

}  // namespace

std::string shell_line(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  std::ranges::transform(words, std::back_inserter(quoted), shell_word);
  return joined(quoted, " ");
}

}  // namespace tumble
