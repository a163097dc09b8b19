#include "host/motion/bone_names.h"

#include <algorithm>

#include "host/core/text.h"

namespace tumble {
namespace {

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

}  // namespace

std::vector<std::string> names_in_stored_files(const std::string& name) {
  if (name == kSceneRootName) {
    return {"ROOT", "RootNode"};
  }
  if (name == "ROOT" || name == "RootNode") {
    return {name + "#2"};  // it came second, after the scene's root
  }
  if (const std::string prefix = kUnnamedNodePrefix; name.starts_with(prefix)) {
    return {"nodes[" + name.substr(prefix.size()) + "]"};
  }
  return {};
}

std::vector<std::string> words_of(std::string_view name) {
  name.remove_prefix(name.rfind(':') + 1);
  std::vector<std::string> words;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (!is_lower(name[i]) && !is_upper(name[i])) {
      continue;
    }
    const char before = i > 0 ? name[i - 1] : ' ';
    const bool leads = i + 1 < name.size() && is_lower(name[i + 1]);
    if ((!is_lower(before) && !is_upper(before)) ||
        (is_upper(name[i]) && (is_lower(before) || leads))) {
      words.emplace_back();
    }
    words.back() += lower_case(name.substr(i, 1));
  }
  return words;
}

bool has_word(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words_of(name), [&](const std::string& word) { return std::ranges::count(words, word) > 0; });
}

bool name_holds(std::string_view name, std::initializer_list<std::string_view> parts) {
  const std::string plain = joined(words_of(name), "");
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return plain.find(part) != std::string::npos; });
}

}  // namespace tumble
