#include "host/run/parts/kept_part.h"

#include <algorithm>

#include "host/core/error.h"
#include "host/core/seal.h"
#include "host/dataset/array_names.h"
#include "host/dataset/part.h"
#include "host/run/parts/finished_parts.h"
#include "kernels/data/batch.h"

namespace tumble {

std::optional<KeptPart> read_kept_part(const std::string& folder, const Manifest& manifest,
                                       std::size_t part) {
  const std::string path = part_path(folder, part).string();
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
    return std::nullopt;
  }
  const SealState seal = check_seal(path);
  if (seal == SealState::kBroken) {
    return std::nullopt;
  }
  try {
    const DatasetReader file(path);
    require_key(file, manifest.parts[part]);
    if (seal == SealState::kAbsent) {
      throw InputError(
          "{}: it was changed after it was written; move it out of the folder, or delete it, and "
          "it will be made again",
          path);
    }
    if (const std::optional<std::string> clip = find_relabelled_clip(file, manifest, part)) {
      throw InputError(
          "{}: it was made with other labels for {}; restore those, delete the part, {}", path,
          *clip, kStartAgain);
    }
    KeptPart kept{read_part_record(file).sha256};
    for (const std::string& rig : file.members(array_names::kRigs)) {
      kept.diverged += std::ranges::count(file.read_statuses(rig), kernel::Status::kDiverged);
    }
    return kept;
  } catch (const DamagedError&) {
    return std::nullopt;
  }
}

}  // namespace tumble
