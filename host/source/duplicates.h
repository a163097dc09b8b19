#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>

namespace tumble {

/// Finds clips that are copies of each other. Their episodes are the same, and so are their ids.
class DuplicateFinder {
 public:
  /// Returns a warning, once for each path, if an earlier clip had the same content and overrides.
  std::optional<std::string> add(const std::string& path, const std::string& sha256,
                                 const std::string& overrides);

 private:
  std::unordered_map<std::uint64_t, std::string> first_paths_;
  std::unordered_set<std::string> reported_;
};

}  // namespace tumble
