#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "host/dataset/h5.h"

namespace tumble {

struct ColumnSpec {
  enum Type { kInt32, kInt64, kFloat32, kFloat64, kText };

  std::string name;
  Type type;
  h5::Dims shape;  // of one row
  const char* unit;
  const char* description;
};

inline ColumnSpec text_column(std::string name, const char* description, h5::Dims shape = {}) {
  return {std::move(name), ColumnSpec::kText, std::move(shape), "", description};
}
inline ColumnSpec integer_column(const char* name, ColumnSpec::Type type, const char* description) {
  return {name, type, {}, "", description};
}
inline ColumnSpec number_column(const char* name, ColumnSpec::Type type, const char* unit,
                                const char* description, h5::Dims shape = {}) {
  return {name, type, std::move(shape), unit, description};
}

/// A group of arrays that grow by rows. A column is created the first time it is named.
class Table {
 public:
  Table(hid_t file, std::string group, bool compress)
      : file_(file), group_(std::move(group)), compress_(compress) {}

  void declare(const ColumnSpec& spec) { column(spec); }

  // These buffer values in memory, in row-major order.
  void add(const ColumnSpec& spec, std::span<const double> numbers);
  void add(const ColumnSpec& spec, double number) { add(spec, std::span(&number, 1)); }
  void add_integer(const ColumnSpec& spec, std::int64_t number);
  void add_texts(const ColumnSpec& spec, std::span<const std::string> texts);
  void add_text(const ColumnSpec& spec, const std::string& text) { add_texts(spec, {&text, 1}); }

  /// Writes the columns whose buffers are worth a call to HDF5. Call it between rows.
  void flush();
  void close();

 private:
  struct Column {
    h5::Handle array;
    h5::Dims shape;  // as written so far, rows first
    std::vector<double> numbers;
    std::vector<std::int64_t> integers;
    std::vector<std::string> texts;
  };

  Column& column(const ColumnSpec& spec);
  static void write(Column& column);

  hid_t file_;
  std::string group_;
  bool compress_;
  std::map<std::string, Column> columns_;
};

/// Creates an empty array with unlimited rows. `properties` is its creation list, with any filters.
h5::Handle make_growing_array(hid_t file, const std::string& path, const ColumnSpec& spec,
                              hsize_t chunk_rows, hid_t properties);

}  // namespace tumble
