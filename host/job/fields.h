// The arrays of a dataset's frames/ group. kernels/data/fields.h has their table.
#pragma once

#include <string>
#include <vector>

#include "kernels/data/outputs.h"

namespace tumble {

/// The part of the step that a field comes from. The last three run only if the job stores one of
/// their fields. Fields of the motors, ground, pushes or assistance are zero in a job without them.
enum class FieldSource {
  kState,
  kMotors,
  kGround,
  kPushes,
  kAssistance,
  kInnerLoads,
  kReference,
  kSensors
};

struct Field {
  kernel::Output output;
  const char* name;
  FieldSource source;
  bool is_default;
  const char *unit, *description;
};

#define TUMBLE_ROW(id, name, per, width, source, ...) \
  Field{kernel::id, name, FieldSource::source, __VA_ARGS__},
inline constexpr Field kFields[] = {TUMBLE_FIELDS(TUMBLE_ROW)};
#undef TUMBLE_ROW

std::vector<std::string> field_names(bool only_default = false);

/// The shape of one of the field's rows.
std::vector<std::size_t> row_extents(const Field& field, kernel::FrameDims row);

/// The named fields, in the order of kFields.
std::vector<Field> find_fields(const std::vector<std::string>& names);

}  // namespace tumble
