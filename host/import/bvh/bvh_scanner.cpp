#include "host/import/bvh/bvh_scanner.h"

#include <algorithm>

namespace tumble::bvh {

void Scanner::skip_space() {
  const long last_line = line_;
  while (!rest_.empty()) {
    const char c = rest_.front();
    if (c == '#' || rest_.starts_with("//")) {
      rest_of_line();
    } else if (rest_.starts_with("\xC2\xA0")) {  // a no-break space, from a web page
      rest_.remove_prefix(2);
    } else if (is_blank(c) || is_line_end(c)) {
      // CR CR LF, from a file converted twice, is one line end.
      const bool leads_to_lf = rest_.starts_with("\r\n") || rest_.starts_with("\r\r\n");
      line_ += is_line_end(c) && !leads_to_lf ? 1 : 0;
      rest_.remove_prefix(1);
    } else {
      return;
    }
  }
  line_ = last_line;
}

std::string_view Scanner::word() {
  skip_space();
  const auto is_brace = [](char c) { return c == '{' || c == '}'; };
  std::size_t size = 0;
  while (size < rest_.size() && !is_blank(rest_[size]) && !is_line_end(rest_[size]) &&
         !is_brace(rest_[size])) {
    ++size;
  }
  const std::string_view found = rest_.substr(0, std::max<std::size_t>(size, 1));
  rest_.remove_prefix(found.size());
  return found;
}

std::string_view Scanner::name() {
  const char* start = rest_.data();
  // In Shift-JIS a brace's byte may be the second half of a letter.
  for (std::string_view part = rest_of_line("{");
       rest_.starts_with('{') && !part.empty() && (part.back() & 0x80) != 0 && !is_utf8(part);
       part = rest_of_line("{")) {
    rest_.remove_prefix(1);
  }
  return {start, rest_.data()};
}

std::string_view Scanner::rest_of_line(std::string_view stops) {
  // Searches in blocks, or a file with no CR would be scanned to its end for every line.
  constexpr std::size_t kBlock = 2048;
  std::size_t size = 0;
  for (bool ended = false; !ended && size < rest_.size();) {
    std::string_view block = rest_.substr(size, kBlock);
    const std::size_t whole = block.size();
    block = block.substr(0, block.find('\n'));
    block = block.substr(0, block.find('\r'));
    block = block.substr(0, stops.empty() ? block.size() : block.find_first_of(stops));
    size += block.size();
    ended = block.size() < whole;
  }
  const std::string_view found = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return found;
}

std::string_view Scanner::next_line() {
  skip_space();
  return rest_of_line();
}

}  // namespace tumble::bvh
