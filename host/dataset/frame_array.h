// Reads rows of frames without HDF5's filters, which take several times as long.
#pragma once

#include <cstdint>
#include <optional>

#include "host/dataset/h5.h"

namespace tumble {

struct RowRange {
  std::int64_t first = 0;
  std::int64_t count = -1;  // −1 for all
};

/// Failures are std::runtime_error.
class FrameArray {
 public:
  FrameArray(hid_t file, const std::string& path);

  /// Returns nothing if the rows do not exist, or the array is not stored in Tumble's own way.
  std::optional<std::vector<float>> read(RowRange rows) const;

 private:
  std::string path_;
  h5::Handle array_;
  std::int64_t rows_ = 0, width_ = 1;
  std::int64_t chunk_rows_ = 0;  // zero if the array is stored in some other way
  bool is_compressed_ = false;
};

}  // namespace tumble
