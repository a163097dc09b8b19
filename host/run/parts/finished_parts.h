// What a folder's finished parts were made from.
#pragma once

#include <unordered_map>

#include "host/dataset/manifest.h"

namespace tumble {

/// The end of a message that refuses to add to a folder.
inline constexpr const char* kStartAgain =
    "choose another folder, or empty this one by running once with --overwrite and no --shard";

class FinishedParts {
 public:
  struct TaskPlace {
    std::size_t part, task;
  };
  struct Made {
    std::size_t part;
    std::string sha256;
  };

  /// The manifest must outlive this object.
  FinishedParts(std::string folder, const Manifest& manifest);

  /// A clip's tasks, without those that a later part tries again.
  const std::vector<TaskPlace>& places(std::size_t clip) const { return places_[clip]; }

  /// The hash of the task's clip when its part was made, or "" if the part skipped the clip.
  /// Returns nothing if the part is missing or damaged. Throws InputError if the part is another
  /// run's.
  std::optional<std::string> outcome(TaskPlace place);

  /// The first finished part that has episodes of the clip.
  std::optional<Made> find_made(std::size_t clip);

  /// A finished, undamaged part that was made from other content of the clip than `sha256`.
  std::optional<std::size_t> find_other_content(std::size_t clip, const std::string& sha256);

  /// The message for such a part.
  std::string changed_since(const std::string& clip_path, std::size_t part) const;

 private:
  std::string folder_;
  const Manifest& manifest_;
  std::vector<std::vector<TaskPlace>> places_;
  std::unordered_map<std::size_t, std::vector<std::string>> hashes_;  // by part, of those read
};

}  // namespace tumble
