#include "host/store/part.h"

#include "host/core/error.h"

namespace tumble {

void add_part_record(Table& table, const PartRecord& record) {
  using enum ColumnSpec::Type;
  table.add_text({"key", kText, {}, "", "The manifest has the same for this part."}, record.key);
  for (const Task& task : record.tasks) {
    table.add_integer({"clip", kInt64, {}, "", "Each task's row in the manifest's clips."},
                      task.clip);
    table.add_integer({"first", kInt64, {}, "", "The number of its first episode."}, task.first);
    table.add_integer({"count", kInt64, {}, "", "How many episodes it has."}, task.count);
  }
  table.add_texts({"sha256", kText, {}, "", "Of its clip; empty if that was skipped."},
                  record.sha256);
}

PartRecord read_part_record(const DatasetReader& file) {
  if (!file.has("part")) {
    return {};
  }
  PartRecord record{
      file.read<std::string>("part/key", {0, 1})[0], {}, file.read<std::string>("part/sha256")};
  const RowRange all{0, std::ssize(record.sha256)};
  const auto clip = file.read<std::int64_t>("part/clip", all);
  const auto first = file.read<std::int64_t>("part/first", all);
  const auto count = file.read<std::int64_t>("part/count", all);
  for (std::int64_t t = 0; t < all.count; ++t) {
    record.tasks.push_back({clip[t], first[t], count[t]});
  }
  return record;
}

void require_key(const DatasetReader& file, const PlannedPart& planned) {
  if (!file.has("part") || file.read<std::string>("part/key", {0, 1})[0] != planned.key ||
      file.rows("part/sha256") != std::ssize(planned.tasks)) {
    throw InputError(
        "{}: this is not the part that the folder's manifest lists, but another run's; move it "
        "out of the folder",
        file.path());
  }
}

}  // namespace tumble
