#include "host/dataset/frame_array.h"

#include <algorithm>
#include <stdexcept>

#include "host/dataset/codec.h"

namespace tumble {

FrameArray::FrameArray(hid_t file, const std::string& path)
    : path_(path), array_(H5Dopen2(file, path.c_str(), H5P_DEFAULT)) {
  const h5::Dims shape = h5::shape_of(h5::Handle(H5Dget_space(array_)));
  const h5::Handle properties(H5Dget_create_plist(array_));
  h5::Dims chunk(shape.size());
  if (H5Pget_layout(properties) != H5D_CHUNKED ||
      H5Tequal(h5::Handle(H5Dget_type(array_)), H5T_NATIVE_FLOAT) <= 0 ||
      H5Pget_chunk(properties, static_cast<int>(chunk.size()), chunk.data()) < 1 ||
      !std::equal(chunk.begin() + 1, chunk.end(), shape.begin() + 1)) {
    return;
  }
  std::vector<H5Z_filter_t> filters(h5::check(H5Pget_nfilters(properties)));
  for (unsigned i = 0; i < filters.size(); ++i) {
    filters[i] = H5Pget_filter2(properties, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
  }
  is_compressed_ =
      filters == std::vector{H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE, H5Z_FILTER_FLETCHER32};
  if (is_compressed_ || filters == std::vector{H5Z_FILTER_FLETCHER32}) {
    rows_ = static_cast<std::int64_t>(shape[0]);
    chunk_rows_ = static_cast<std::int64_t>(chunk[0]);
    std::for_each(shape.begin() + 1, shape.end(),
                  [&](hsize_t extent) { width_ *= static_cast<std::int64_t>(extent); });
  }
}

std::optional<std::vector<float>> FrameArray::read(RowRange rows) const {
  const std::int64_t end = rows.first + rows.count;
  if (chunk_rows_ == 0 || rows.first < 0 || rows.count < 0 || end > rows_) {
    return std::nullopt;
  }
  std::vector<float> values(rows.count * width_);
  thread_local std::vector<std::uint8_t> bytes;
  for (std::int64_t row = rows.first, count = 0; row < end; row += count) {
    const std::int64_t within = row % chunk_rows_;
    count = std::min(chunk_rows_ - within, end - row);
    const hsize_t offset[H5S_MAX_RANK] = {static_cast<hsize_t>(row - within)};
    hsize_t size = 0;
    // A chunk of zeros is never written, and some versions of the library call that an error.
    if (H5Dget_chunk_storage_size(array_, offset, &size) < 0 || size == 0 ||
        size > 8 * static_cast<hsize_t>(chunk_rows_) * width_ + 1024) {
      return std::nullopt;
    }
    bytes.resize(size);
    std::uint32_t skipped_filters = 0;
#if H5_VERSION_GE(2, 0, 0)
    std::size_t room = size;
    h5::check(H5Dread_chunk2(array_, H5P_DEFAULT, offset, &skipped_filters, bytes.data(), &room));
#else
    h5::check(H5Dread_chunk(array_, H5P_DEFAULT, offset, &skipped_filters, bytes.data()));
#endif
    if (skipped_filters != 0) {
      return std::nullopt;
    }
    if (!decode_chunk(bytes, is_compressed_, chunk_rows_ * width_, within * width_,
                      std::span(values).subspan((row - rows.first) * width_, count * width_))) {
      throw std::runtime_error(path_ + " fails its checksum at row " + std::to_string(row));
    }
  }
  return values;
}

}  // namespace tumble
