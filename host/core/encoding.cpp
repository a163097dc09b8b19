// The choice of an encoding is a fixed rule, and not a statistical detector. A file's only foreign
// text is a few names, which ICU's detector and uchardet often misread: ICU takes "Füße" for
// UTF-16, and neither knows "左腕" in Shift-JIS. tests/host/core_test.cpp has more such names.
#include "host/core/encoding.h"

#include <iconv.h>

#include <algorithm>

namespace tumble {
namespace {

bool is_ascii(char c) { return (c & 0x80) == 0; }

/// Accented Latin letters also pass as Shift-JIS ideographs, but then stand among ASCII letters,
/// and never as kana, whose UTF-8 starts with E3 82 or E3 83.
bool is_japanese(std::string_view utf8) {
  const auto is_letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
  return utf8.find("\xE3\x82") != std::string::npos || utf8.find("\xE3\x83") != std::string::npos ||
         (!is_ascii(utf8[0]) && std::ranges::none_of(utf8, is_letter));
}

}  // namespace

std::optional<std::string> convert_text(std::string_view bytes, const char* from, const char* to) {
  iconv_t converter = ::iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    return std::nullopt;
  }
  // No conversion makes more than four bytes from one.
  std::string text(4 * bytes.size(), '\0');
  char* in = const_cast<char*>(bytes.data());  // iconv only reads it
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  ::iconv(converter, &in, &in_left, &out, &out_left);
  ::iconv_close(converter);
  text.resize(text.size() - out_left);
  return in_left == 0 ? std::optional(std::move(text)) : std::nullopt;
}

bool is_utf8(std::string_view text) {
  return std::ranges::all_of(text, is_ascii) || convert_text(text, "UTF-8", "UTF-16LE");
}

std::string decode_text(std::string bytes) {
  // A file's first character is a byte-order mark or ASCII, and only the right encoding makes it
  // so.
  for (const auto& [encoding, width] :
       {std::pair("UTF-32LE", 4), {"UTF-32BE", 4}, {"UTF-16LE", 2}, {"UTF-16BE", 2}}) {
    const std::string start = convert_text(bytes.substr(0, 4), encoding).value_or("");
    if (start.starts_with("\xEF\xBB\xBF") ||
        (std::ssize(start) == 4 / width && start[0] != 0 && start.back() != 0)) {
      const std::string_view whole(bytes.data(), bytes.size() / width * width);
      if (std::optional<std::string> text = convert_text(whole, encoding)) {
        bytes = std::move(*text);
      }
      break;
    }
  }
  while (bytes.starts_with("\xEF\xBB\xBF")) {
    bytes.erase(0, 3);
  }
  return bytes;
}

std::string as_utf8(std::string_view text) {
  if (is_utf8(text)) {
    return std::string(text);
  }
  if (auto japanese = convert_text(text, "CP932"); japanese && is_japanese(*japanese)) {
    return *japanese;
  }
  // Windows-1252 leaves five bytes undefined, and Latin-1 none.
  return convert_text(text, "CP1252").value_or(convert_text(text, "ISO-8859-1").value_or("?"));
}

}  // namespace tumble
