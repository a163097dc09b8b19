#include "host/import/takes.h"

#include <algorithm>
#include <filesystem>

#include "host/core/error.h"
#include "host/core/files.h"
#include "host/core/text.h"

namespace tumble {
namespace {

bool is_game_file(const std::string& file) {
  return std::ranges::count(kGameExtensions, extension(file)) > 0;
}

/// Percent-encodes what cannot be in the last part of a path.
std::string escaped_take(const std::string& name) {
  std::string escaped;
  for (const unsigned char c : name) {
    escaped += c < ' ' || c == '/' || c == '#' || c == '%' ? fmt::format("%{:02X}", c)
                                                           : std::string(1, static_cast<char>(c));
  }
  return escaped;
}

}  // namespace

TakePath take_of(const std::string& path) {
  const std::size_t mark = path.find_last_of("#/");
  if (mark == std::string::npos || path[mark] != '#' || mark + 1 == path.size()) {
    return {path, std::nullopt};
  }
  const std::string file = path.substr(0, mark);
  const std::string take = path.substr(mark + 1);
  const bool is_number = take.find_first_not_of("0123456789") == std::string::npos;
  std::error_code unknown;
  if (is_game_file(file) ? !std::filesystem::exists(path, unknown)
                         : is_number && std::ranges::count(kArrayExtensions, extension(file)) > 0) {
    return {file, percent_decoded(take)};
  }
  return {path, std::nullopt};
}

std::string path_of_take(const std::string& file, const ListedTake& take) {
  return file + '#' + (is_game_file(file) ? escaped_take(take.name) : std::to_string(take.number));
}

std::string clip_stem(const std::string& path) {
  const auto [file, take] = take_of(path);
  return std::filesystem::path(file).stem().string() + (take ? '-' + escaped_take(*take) : "");
}

std::string take_names(const std::vector<ListedTake>& takes) {
  constexpr std::size_t kMaxNames = 30;
  std::vector<std::string> names;
  for (std::size_t t = 0; t < std::min(takes.size(), kMaxNames + 1); ++t) {
    names.push_back(t < kMaxNames ? excerpt(takes[t].name) : "...");
  }
  return joined(names);
}

ListedTake find_take(const std::vector<ListedTake>& takes, const std::string& wanted,
                     const std::string& path) {
  auto found = std::ranges::find(takes, wanted, &ListedTake::name);
  if (found == takes.end()) {
    found = std::ranges::find_if(takes, [&](const ListedTake& take) {
      return take.name.ends_with('|' + wanted) || std::to_string(take.number) == wanted;
    });
  }
  if (found == takes.end()) {
    throw InputError("{}: there is no animation \"{}\"; set clip.animation to one of [{}]", path,
                     excerpt(wanted), take_names(takes));
  }
  return *found;
}

}  // namespace tumble
