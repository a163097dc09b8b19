// Motion as the paths of named points: joint centres, or markers on the skin.
#pragma once

#include <map>

#include "host/motion/clip.h"
#include "host/motion/geometry.h"

namespace tumble {

inline constexpr int kMaxPoints = 1024;
inline constexpr int kMaxPointRows = 500'000;

struct PointClip {
  /// The path, rows, rate, hints, warnings and plates. It has no bones yet.
  Clip clip;
  std::vector<std::string> names;
  std::vector<Eigen::Vector3f> positions;  // [row][point]; NaN in a gap

  int count() const { return static_cast<int>(names.size()); }
  Vector at(int row, int point) const {
    return positions[static_cast<std::size_t>(row) * names.size() + point].cast<double>();
  }

  /// Appends a position. One that is not finite, or absurdly far, is a gap.
  void add_point(const Vector& position) {
    positions.emplace_back(
        (position.norm() < 1e9 ? position : Vector::Constant(NAN)).cast<float>());
  }
  /// For a marker, zeros are a gap too.
  void add_marker(const Vector& position) {
    add_point(position.isZero(0) ? Vector::Constant(NAN) : position);
  }
};

/// From a file's labels to names that Tumble knows. An empty name leaves the point out.
using PointNames = std::map<std::string, std::string>;

/// Fits a rigid human skeleton to the points, by inverse kinematics. Throws InputError.
/// With `is_quick`, the calibration is rougher, and only the edges of gaps are smoothed.
Clip fit_points(PointClip points, const PointNames& renamed, bool is_quick);

}  // namespace tumble
