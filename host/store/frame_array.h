// Reads rows of frames without HDF5's filters, which take several times as long.
#pragma once

#include <cstdint>
#include <optional>

#include "host/store/h5.h"

namespace tumble {

struct RowRange {
  std::int64_t first = 0;
  std::int64_t count = -1;  // or all
};

/// Failures are std::runtime_error.
class FrameArray {
 public:
  FrameArray(hid_t file, const std::string& path);

  /// Nothing if the array is not stored as Tumble stores it, or does not have those rows.
  std::optional<std::vector<float>> read(RowRange rows) const;

 private:
  std::string path_;
  h5::Handle array_;
  std::int64_t rows_ = 0, width_ = 1;
  std::int64_t chunk_rows_ = 0;  // zero if it is stored in some other way
  bool is_compressed_ = false;
};

}  // namespace tumble
