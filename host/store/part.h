// What a part of a folder says of its own making.
#pragma once

#include "host/store/manifest.h"
#include "host/store/reader.h"
#include "host/store/table.h"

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

}  // namespace tumble
