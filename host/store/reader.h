// Reads the arrays of one dataset file. Any thread may use it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/store/h5.h"

namespace tumble {

struct RowRange {
  std::int64_t first = 0;
  std::int64_t count = -1;  // or all
};

/// Each function throws InputError if the file is damaged.
class DatasetReader {
 public:
  /// It also throws if the file is not Tumble's, or is from a later version.
  explicit DatasetReader(std::string path);
  ~DatasetReader();
  DatasetReader(const DatasetReader&) = delete;
  DatasetReader& operator=(const DatasetReader&) = delete;

  const std::string& path() const { return path_; }

  double number_attribute(const char* name) const;
  std::string text_attribute(const char* name) const;
  /// The names in a group, in order.
  std::vector<std::string> members(const std::string& group) const;
  h5::Shape shape(const std::string& array) const;

  /// T is float, double, std::int64_t or std::string.
  template <class T>
  std::vector<T> read(const std::string& array, RowRange rows = {}) const;

 private:
  template <class Work>
  auto guarded(const Work& work) const;

  std::string path_;
  h5::Handle file_;
};

bool is_hdf5(const std::string& path);

}  // namespace tumble
