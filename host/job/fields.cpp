#include "host/job/fields.h"

#include <algorithm>

namespace tumble {

std::vector<std::string> field_names(bool only_default) {
  std::vector<std::string> names;
  for (const Field& field : kFields) {
    if (field.is_default || !only_default) {
      names.emplace_back(field.name);
    }
  }
  return names;
}

std::vector<std::size_t> row_extents(const Field& field, kernel::FrameDims row) {
  const auto [per, width] = kernel::output_layout(field.output);
  std::vector<std::size_t> shape;
  if (per != kernel::Per::kCharacter) {
    shape.push_back(row.items(field.output));
  }
  if (width > 1) {
    shape.push_back(width);
  }
  return shape;
}

std::vector<Field> find_fields(const std::vector<std::string>& names) {
  std::vector<Field> fields;
  std::ranges::copy_if(kFields, std::back_inserter(fields), [&](const Field& field) {
    return std::ranges::find(names, field.name) != names.end();
  });
  return fields;
}

}  // namespace tumble
