// A ragdoll's motion at even times, which is what every analysis in this folder reads.
#pragma once

#include "host/analysis/thresholds.h"
#include "host/model/ragdoll.h"

namespace tumble {

/// Poses are made on demand and only recent ones are kept, so a long clip takes little memory. The
/// ragdoll and the motion must not change while this is in use.
class SampledMotion {
 public:
  /// `rate` is in Hz. Velocities are central differences over about `velocity_time` each way.
  SampledMotion(const Ragdoll& ragdoll, const Trajectory& motion, double rate,
                double velocity_time = thresholds::kVelocityTime);

  const Ragdoll& ragdoll() const { return ragdoll_; }
  const std::vector<FloorPoint>& points() const { return points_; }
  double rate() const { return rate_; }
  double duration() const { return motion_.duration(); }
  int count() const { return count_; }

  /// The reference holds until a sample that is over a thousand away is asked for.
  const Pose& pose(int sample) const;
  Vector position(int sample, int body) const { return pose(sample)[body].position; }
  /// Where one of `points` meets the floor.
  Vector place(int sample, int point) const { return points_[point].place(pose(sample)); }

  /// The velocity of that place. A rolling heel or toe moves, which times its landing and its lift.
  Vector velocity(int sample, int point) const;
  /// The velocity of the body's surface at that place, which is zero where a round shape rolls.
  Vector surface_velocity(int sample, int point) const;
  double angular_speed(int sample, int body) const;
  /// The speed of the root.
  double travel(int sample) const;

 private:
  /// The two poses of a central difference, and one over the time between them.
  struct Difference {
    const Pose &before, &after;
    double per_second;
  };
  Difference around(int sample) const;

  const Ragdoll& ragdoll_;
  const Trajectory& motion_;
  std::vector<FloorPoint> points_;
  double rate_;
  int count_, velocity_span_;
  mutable std::vector<std::pair<int, Pose>> kept_;  // each with its sample's number
};

}  // namespace tumble
