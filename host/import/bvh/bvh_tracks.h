#pragma once

#include <span>
#include <vector>

#include "host/import/bvh/bvh_sections.h"

namespace tumble::bvh {

/// Turns rows of channel values into a clip's tracks. It works on blocks of rows, a column at a
/// time, which the compiler vectorises.
class TrackBuilder {
 public:
  /// `expected_rows` only sizes the first allocation.
  TrackBuilder(const std::vector<Channel>& channels, std::size_t expected_rows, Clip& clip);

  void add_row(std::span<const double> values);
  void finish();

 private:
  static constexpr int kBlock = 32;

  void flush();

  const std::vector<Channel>& channels_;
  Clip& clip_;
  std::vector<double> block_;  // [channel][row]
  int filled_ = 0;
};

}  // namespace tumble::bvh
