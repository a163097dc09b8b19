#include "host/recording/reference_rows.h"

#include <algorithm>
#include <cmath>

namespace tumble {
namespace {

/// In radians: a fifth of a millimetre at a foot. Rounded numbers compress to a third of the size.
constexpr double kResolution = 0x1p-11;

}  // namespace

void ReferenceWriter::add_episode(const Episode& episode, int frames) {
  if (!is_wanted_) {
    return;
  }
  const double duration = episode.source->fit.motion.duration();
  const double start = std::min(episode.start_time + 1 / fps_, duration);
  const double end = std::clamp(episode.start_time + frames / fps_, start, duration);
  start_ = source_ ? std::min(start_, start) : start;
  end_ = source_ ? std::max(end_, end) : end;
  source_ = episode.source;
}

void ReferenceWriter::finish_clip(Table& clips) {
  using enum ColumnSpec::Type;
  const std::shared_ptr<const Source> source = std::exchange(source_, nullptr);
  if (!source) {
    return;
  }
  const Trajectory& motion = source->fit.motion;
  const Calibration& calibration = source->fit.calibration;
  const auto count = static_cast<std::int64_t>(std::ceil((end_ - start_) * fps_ - 1e-6)) + 1;
  clips.add_integer(integer_column("reference_first", kInt64, "Its first row in reference/."),
                    row_count_);
  clips.add_integer(integer_column("reference_count", kInt64, "Its number of rows there."), count);
  clips.add(number_column("reference_time", kFloat64, "s",
                          "From the source file's first row to that row."),
            calibration.first_row.value * calibration.frame_time.value + start_);
  row_count_ += count;

  const ColumnSpec root{
      "root", kFloat32, {3}, "", "The root's origin, in the source file's axes and unit."};
  const ColumnSpec rotation{
      "rotation",
      kFloat32,
      {static_cast<hsize_t>(motion.bodies()), 3},
      "rad",
      "Each body's rotation vector in its parent's axes, or the root's in the source file's."};
  const Eigen::Affine3d to_source = Eigen::Affine3d(calibration.to_world()).inverse();
  std::vector<Rotation> local;
  Eigen::Matrix3Xd vectors(3, motion.bodies());
  for (std::int64_t row = 0; row < count; ++row) {
    const double time = std::min(start_ + static_cast<double>(row) / fps_, motion.duration());
    const Vector position = to_source * motion.root_at(time);
    motion.rotations_at(time, local);
    local[0] = calibration.rotation().conjugate() * local[0];
    for (int b = 0; b < motion.bodies(); ++b) {
      vectors.col(b) = (to_rotation_vector(local[b]) / kResolution).array().round() * kResolution;
    }
    rows_.add(root, std::span(position.data(), 3));
    rows_.add(rotation, std::span<const double>(vectors.data(), vectors.size()));
    rows_.flush();
  }
}

}  // namespace tumble
