// The part/ table, in which a part of a folder records its tasks and their clips' hashes.
#pragma once

#include "host/dataset/manifest.h"
#include "host/dataset/reader.h"
#include "host/dataset/table.h"

namespace tumble {

struct PartRecord {
  std::string key;
  std::vector<Task> tasks;
  std::vector<std::string> sha256;  // of each task's clip; empty if it was skipped
};

void add_part_record(Table& table, const PartRecord& record);

/// The key is empty if the file was not made as a part.
PartRecord read_part_record(const DatasetReader& file);

/// Throws InputError unless the file is the part that the manifest has in that place.
void require_key(const DatasetReader& file, const PlannedPart& planned);

/// The paths and reasons of the clips that the file skipped. If the file is a part, `planned` is
/// the part's entry in the manifest, and clips that a later part tried again are left out.
std::vector<std::pair<std::string, std::string>> read_skipped(const DatasetReader& file,
                                                              const PlannedPart* planned);

/// The labels that the file gives its clips, by path.
std::map<std::string, Labels> read_labels(const DatasetReader& file);

/// The path of a clip whose labels in the file differ from the manifest's, if there is one.
std::optional<std::string> find_relabelled_clip(const DatasetReader& file, const Manifest& manifest,
                                                std::size_t part);

}  // namespace tumble
