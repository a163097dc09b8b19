// The words, numbers and lines of a BVH file.
#pragma once

#include <string>
#include <string_view>

#include "host/core/error.h"
#include "host/core/text.h"

namespace tumble::bvh {

inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// NUL and Ctrl-Z are the padding that some writers leave.
inline bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\0' || c == '\x1A';
}

class Scanner {
 public:
  Scanner(std::string_view text, std::string_view path) : rest_(text), path_(path) {}

  /// The next word, past line ends and comments. A brace is a word. Empty at the end of the file.
  std::string_view word();
  std::string_view peek() const { return Scanner(*this).word(); }

  /// Consumes the rest of this line, or only up to the first of `stops`.
  std::string_view rest_of_line(std::string_view stops = "");
  /// The rest of the line, up to any opening brace.
  std::string_view name();

  /// The next line that is not blank or a comment. Empty at the end of the file.
  std::string_view next_line();

  /// The line number of the last word or line that was read.
  long line() const { return line_; }
  std::size_t bytes_left() const { return rest_.size(); }

  template <class... Args>
  std::string at(long line, fmt::format_string<Args...> format, Args&&... args) const {
    return fmt::format("{}:{}: {}", path_, line, fmt::format(format, std::forward<Args>(args)...));
  }

  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    throw InputError("{}", at(line_, format, std::forward<Args>(args)...));
  }

 private:
  void skip_space();

  std::string_view rest_, path_;
  long line_ = 1;
};

}  // namespace tumble::bvh
