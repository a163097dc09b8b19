// The positions of a model's sites, ready to be fitted.
#pragma once

#include <span>

#include "host/import/points/sites.h"

namespace tumble::points {

struct Observation {
  Vector position;  // scaled to a person of typical size
  double weight;    // from 0 in a gap to 1
};

using ObservedRow = std::span<const Observation>;

class Observations {
 public:
  /// Fills short gaps, and fades a point out beside longer ones so that the pose does not jump.
  /// Throws InputError if no row shows enough of the body.
  Observations(const PointClip& points, const std::vector<Site>& sites);

  /// The file's units in one of the model's metres.
  double scale() const { return scale_; }
  /// The rows from the first to the last that show enough of the body.
  int first_row() const { return first_row_; }
  int end_row() const { return end_row_; }
  bool shows_body(int row) const { return shows_body_[row]; }
  ObservedRow row(int row) const { return {&all_[index(row, 0)], sites_}; }

  /// At most `count` rows that show the body, spread evenly.
  std::vector<int> sample_rows(int count) const;

 private:
  std::size_t index(int row, std::size_t site) const { return row * sites_ + site; }
  void mend_gaps(std::size_t site, double frame_time);
  void find_usable_rows(const std::vector<Site>& sites);
  double measure_scale(const std::vector<Site>& sites) const;

  std::size_t sites_;
  int rows_, first_row_ = 0, end_row_ = 0;
  double scale_ = 1;
  std::vector<Observation> all_;
  std::vector<bool> shows_body_;
};

}  // namespace tumble::points
