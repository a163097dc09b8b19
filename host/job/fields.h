// The arrays of a dataset's frames/ group.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "kernels/data/batch.h"

namespace tumble {

struct Field {
  const char* name;
  /// What the step calls it. No job can push a character, so those fields have none, and are zero.
  std::optional<kernel::Output> output;
  const char* unit;
  const char* description;

  int width() const { return output ? kernel::output_width(*output) : 3; }
};

extern const std::array<Field, 11> kFields;

std::vector<std::string> field_names();

/// The named fields, in the order of kFields.
std::vector<Field> find_fields(const std::vector<std::string>& names);

}  // namespace tumble
