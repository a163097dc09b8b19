#include "host/run/parts/finished_parts.h"

#include "host/core/error.h"
#include "host/core/seal.h"
#include "host/dataset/part.h"

namespace tumble {

FinishedParts::FinishedParts(std::string folder, const Manifest& manifest)
    : folder_(std::move(folder)), manifest_(manifest), places_(manifest.clips.size()) {
  for (std::size_t p = 0; p < manifest.parts.size(); ++p) {
    for (std::size_t t = 0; t < manifest.parts[p].tasks.size(); ++t) {
      if (const Task& task = manifest.parts[p].tasks[t]; !task.is_retried) {
        places_[task.clip].push_back({p, t});
      }
    }
  }
}

std::optional<std::string> FinishedParts::outcome(TaskPlace place) {
  if (!hashes_.contains(place.part)) {
    const std::string path = part_path(folder_, place.part).string();
    if (!stamp_of(path).is_readable()) {
      return std::nullopt;
    }
    try {
      const DatasetReader file(path);
      require_key(file, manifest_.parts[place.part]);
      hashes_[place.part] = read_part_record(file).sha256;
    } catch (const DamagedError&) {
      return std::nullopt;
    } catch (const InputError&) {
      if (check_seal(path) == SealState::kBroken) {
        return std::nullopt;
      }
      throw;
    }
  }
  return hashes_[place.part][place.task];
}

std::optional<FinishedParts::Made> FinishedParts::find_made(std::size_t clip) {
  for (const TaskPlace place : places_[clip]) {
    if (std::string made = outcome(place).value_or(""); !made.empty()) {
      return Made{place.part, std::move(made)};
    }
  }
  return std::nullopt;
}

std::optional<std::size_t> FinishedParts::find_other_content(std::size_t clip,
                                                             const std::string& sha256) {
  for (const TaskPlace place : places_[clip]) {
    const auto differs = [&] {
      const std::string made = outcome(place).value_or("");
      return !made.empty() && made != sha256;
    };
    // The part is read again, in case it was remade meanwhile. HDF5 has no checksum for text, so
    // only the seal can tell a different hash from a damaged one.
    if (differs() && hashes_.erase(place.part) > 0 && differs() &&
        check_seal(part_path(folder_, place.part).string()) != SealState::kBroken) {
      return place.part;
    }
  }
  return std::nullopt;
}

std::string FinishedParts::changed_since(const std::string& clip_path, std::size_t part) const {
  return fmt::format(
      "{}: it has changed since {} was made from it; restore it, give the new take another name, "
      "{}",
      clip_path, part_path(folder_, part).string(), kStartAgain);
}

}  // namespace tumble
