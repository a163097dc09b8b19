#include "host/dataset/table.h"

#include <algorithm>
#include <numeric>

#include "host/core/text.h"

namespace tumble {
namespace {

using h5::check;
using h5::Handle;

constexpr hsize_t kChunkNumbers = 1024, kChunkTexts = 64;

Handle file_type(ColumnSpec::Type type) {
  if (type == ColumnSpec::kText) {
    return h5::text_type();
  }
  const hid_t types[] = {H5T_STD_I32LE, H5T_STD_I64LE, H5T_IEEE_F32LE, H5T_IEEE_F64LE};
  return Handle(H5Tcopy(types[type]));
}

h5::Dims with_rows(hsize_t rows, const h5::Dims& row) {
  h5::Dims shape{rows};
  std::ranges::copy(row, std::back_inserter(shape));
  return shape;
}

void append(hid_t array, h5::Dims& shape, hid_t type, const void* values, std::size_t count) {
  if (count == 0) {
    return;
  }
  h5::Dims start(shape.size(), 0);
  h5::Dims added = shape;
  added[0] = count / std::accumulate(shape.begin() + 1, shape.end(), hsize_t{1}, std::multiplies());
  start[0] = shape[0];
  shape[0] += added[0];
  check(H5Dset_extent(array, shape.data()));
  const Handle in_file(H5Dget_space(array));
  check(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, added.data(), nullptr));
  const Handle in_memory(H5Screate_simple(static_cast<int>(added.size()), added.data(), nullptr));
  check(H5Dwrite(array, type, in_memory, in_file, h5::with_small_buffer(), values));
}

}  // namespace

Handle make_growing_array(hid_t file, const std::string& path, const ColumnSpec& spec,
                          hsize_t chunk_rows, hid_t properties) {
  const int rank = static_cast<int>(spec.shape.size()) + 1;
  const Handle space(H5Screate_simple(rank, with_rows(0, spec.shape).data(),
                                      with_rows(H5S_UNLIMITED, spec.shape).data()));
  check(H5Pset_chunk(properties, rank, with_rows(chunk_rows, spec.shape).data()));
  check(H5Pset_obj_track_times(properties, false));
  // Only the chunk at the end is ever written again, so a small cache is enough.
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  check(H5Pset_chunk_cache(access, 3, std::size_t{256} << 10, 1));
  Handle array(H5Dcreate2(file, path.c_str(), file_type(spec.type), space, h5::with_parents(),
                          properties, access));
  h5::describe(array, spec.unit, spec.description);
  return array;
}

Table::Column& Table::column(const ColumnSpec& spec) {
  Column& found = columns_[spec.name];
  if (found.shape.empty()) {
    const Handle properties(H5Pcreate(H5P_DATASET_CREATE));
    const bool is_text = spec.type == ColumnSpec::kText;
    if (compress_ && !is_text) {
      check(H5Pset_shuffle(properties));
      check(H5Pset_deflate(properties, 1));
    }
    if (!is_text) {
      check(H5Pset_fletcher32(properties));
    }
    const hsize_t chunk_values = is_text ? kChunkTexts : kChunkNumbers;
    const hsize_t row =
        std::accumulate(spec.shape.begin(), spec.shape.end(), hsize_t{1}, std::multiplies());
    found.array = make_growing_array(file_, group_ + "/" + spec.name, spec,
                                     std::max<hsize_t>(chunk_values / row, 16), properties);
    found.shape = with_rows(0, spec.shape);
  }
  return found;
}

void Table::add(const ColumnSpec& spec, std::span<const double> numbers) {
  std::vector<double>& buffer = column(spec).numbers;
  buffer.insert(buffer.end(), numbers.begin(), numbers.end());
}

void Table::add_integer(const ColumnSpec& spec, std::int64_t number) {
  column(spec).integers.push_back(number);
}

void Table::add_texts(const ColumnSpec& spec, std::span<const std::string> texts) {
  std::ranges::transform(texts, std::back_inserter(column(spec).texts), as_utf8);
}

void Table::write(Column& column) {
  std::vector<const char*> texts;
  std::ranges::transform(column.texts, std::back_inserter(texts),
                         [](const std::string& text) { return text.c_str(); });
  append(column.array, column.shape, H5T_NATIVE_DOUBLE, column.numbers.data(),
         column.numbers.size());
  append(column.array, column.shape, H5T_NATIVE_INT64, column.integers.data(),
         column.integers.size());
  append(column.array, column.shape, h5::text_type(), static_cast<const void*>(texts.data()),
         texts.size());
  column.numbers.clear();
  column.integers.clear();
  column.texts.clear();
}

void Table::flush() {
  for (auto& [name, column] : columns_) {
    if (column.numbers.size() + column.integers.size() >= kChunkNumbers ||
        column.texts.size() >= kChunkTexts) {
      write(column);
    }
  }
}

void Table::close() {
  for (auto& [name, column] : columns_) {
    write(column);
    column.array.close();
  }
  columns_.clear();
}

}  // namespace tumble
