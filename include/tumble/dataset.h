// Reads a dataset, whether it is one file or a folder of parts.
#pragma once

#include <cstdint>
#include <memory>

#include "tumble/request.h"

namespace tumble::api {

/// It keeps its dataset open.
class TUMBLE_API Episode {
 public:
  int length() const;  // in frames
  double fps() const;
  Status status() const;
  std::string clip() const;
  std::vector<std::string> bodies() const;

  /// The names of the stored fields.
  std::vector<std::string> fields() const;
  /// A field, such as "body_pos", with a row for each frame.
  Array frames(const std::string& field) const;
  /// The episode's own row of an array of numbers in episodes/, such as "mass".
  std::vector<double> column(const std::string& name) const;

 private:
  friend class Dataset;
  struct State;
  explicit Episode(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

/// Any thread may use it, and copies share its open files.
class TUMBLE_API Dataset {
 public:
  explicit Dataset(const std::string& path);

  std::int64_t size() const;  // in episodes
  /// The job that made it, as TOML.
  std::string job() const;
  Episode episode(std::int64_t index) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace tumble::api
