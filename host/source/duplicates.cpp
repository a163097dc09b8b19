#include "host/source/duplicates.h"

#include <fmt/format.h>

#include "host/core/hash.h"

namespace tumble {

std::optional<std::string> DuplicateFinder::add(const std::string& path, const std::string& sha256,
                                                const std::string& overrides) {
  const std::string& first =
      first_paths_.try_emplace(hash64(sha256 + overrides), path).first->second;
  if (first == path || !reported_.insert(path).second) {
    return std::nullopt;
  }
  return fmt::format(
      "{}: it is a copy of {}, so the two have the same episodes and ids; leave one out", path,
      first);
}

}  // namespace tumble
