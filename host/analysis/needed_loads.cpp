#include "host/analysis/needed_loads.h"

#include <algorithm>
#include <cmath>

#include "host/motion/smoothing.h"

namespace tumble {
namespace {

/// For a mass of 1. The angular momentum is about the centre of mass.
struct Momentum {
  Vector linear, angular;
};

/// The mean between one sample and the next.
Momentum momentum_after(const SampledMotion& motion, int sample) {
  const Ragdoll& ragdoll = motion.ragdoll();
  const Pose& from = motion.pose(sample);
  const Pose& to = motion.pose(sample + 1);
  // The sums are about the root, which keeps them exact far from the origin.
  Vector first_centre = Vector::Zero();
  Vector last_centre = Vector::Zero();
  Vector angular = Vector::Zero();
  for (std::size_t b = 0; b < from.size(); ++b) {
    const Body& body = ragdoll.bodies[b];
    const Matrix first = from[b].rotation.toRotationMatrix();
    const Matrix last = to[b].rotation.toRotationMatrix();
    const Vector first_arm = from[b].position - from[0].position + first * body.com;
    const Vector last_arm = to[b].position - to[0].position + last * body.com;
    // A body turns little between samples, so half the angle is near enough to its sine.
    const Rotation turn = from[b].rotation.conjugate() * to[b].rotation;
    const Vector half_turn = turn.vec() * std::copysign(1.0, turn.w());
    angular += body.mass * first_arm.cross(last_arm) + (first + last) * (body.inertia * half_turn);
    first_centre += body.mass * first_arm;
    last_centre += body.mass * last_arm;
  }
  const double mass = ragdoll.mass();
  first_centre /= mass;
  last_centre /= mass;
  return {(to[0].position - from[0].position + last_centre - first_centre) * motion.rate(),
          (angular / mass - first_centre.cross(last_centre)) * motion.rate()};
}

}  // namespace

std::vector<Wrench> needed_loads(const SampledMotion& motion, thresholds::LoadSmoothing smoothing) {
  const int count = motion.count();
  if (count < 3) {
    return std::vector(count, Wrench{Vector::UnitZ()});
  }
  const double rate = motion.rate();
  const auto sample_at = [&](double time) { return static_cast<int>(std::lround(time * rate)); };
  const int first = std::clamp(sample_at(thresholds::kEndTime), 1, (count - 1) / 2);
  const int last =
      std::clamp(sample_at(motion.duration() - thresholds::kEndTime), first, count - 2);

  std::vector<Vector> forces, moments;
  Momentum before = momentum_after(motion, first - 1);
  for (int k = first; k <= last; ++k) {
    const Momentum after = momentum_after(motion, k);
    forces.emplace_back((after.linear - before.linear) * rate / kEarthGravity + Vector::UnitZ());
    moments.emplace_back((after.angular - before.angular) * rate / kEarthGravity);
    before = after;
  }
  forces = smoothed(forces, smoothing.force * rate, Ends::kLeftOut);
  moments = smoothed(moments, smoothing.moment * rate, Ends::kLeftOut);

  std::vector<Wrench> loads;
  loads.reserve(count);
  for (int k = 0; k < count; ++k) {
    const int nearest = std::clamp(k, first, last) - first;
    loads.push_back({forces[nearest], moments[nearest]});
  }
  return loads;
}

}  // namespace tumble
