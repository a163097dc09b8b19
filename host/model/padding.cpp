#include "host/model/padding.h"

#include <cmath>

#include "host/model/humanoid.h"

namespace tumble {
namespace {

// These are for a character of kTypicalMass. Others sink by the same share of their size.
constexpr double kTypicalMass = 72;
constexpr double kThickness = 0.02;
constexpr double kSoleStiffness = 40e3;
constexpr double kSoleDampingTime = 0.012;  // damping over stiffness
/// In rad/s, of a body on one point of its flesh. That stops it from 3 m/s within the thickness.
constexpr double kFleshFrequency = 130;
constexpr double kMinFleshStiffness = 25e3;  // a hand is light, but must bear the body
constexpr double kFleshDampingTime = 0.008;

}  // namespace

void add_padding(Ragdoll& ragdoll, bool is_humanoid) {
  const auto is_foot = [&](int b) {
    return is_humanoid && (b == humanoid::kLeftFoot || b == humanoid::kRightFoot);
  };
  const double size = std::cbrt(ragdoll.mass() / kTypicalMass);
  for (int b = 0; b < std::ssize(ragdoll.bodies); ++b) {
    Body& body = ragdoll.bodies[b];
    const double flesh = std::max(kMinFleshStiffness * size * size,
                                  body.mass * kFleshFrequency * kFleshFrequency / size);
    const double stiffness = is_foot(b) ? kSoleStiffness * size * size : flesh;
    const double damping_time = is_foot(b) ? kSoleDampingTime : kFleshDampingTime;
    body.padding = {kThickness * size, stiffness, stiffness * damping_time * std::sqrt(size)};
  }
  for (Shape& shape : ragdoll.shapes) {
    shape.position.z() += is_foot(shape.body) ? ragdoll.standoff(shape.body) : 0;
  }
}

Padding in_series(const Padding& first, const Padding& second) {
  if (first.stiffness == 0 || second.stiffness == 0) {
    return first.stiffness == 0 ? second : first;
  }
  const double share = second.stiffness / (first.stiffness + second.stiffness);  // the first's
  return {first.thickness + second.thickness, first.stiffness * share,
          first.damping * share * share + second.damping * (1 - share) * (1 - share)};
}

}  // namespace tumble
