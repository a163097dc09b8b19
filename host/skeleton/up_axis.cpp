#include "host/skeleton/up_axis.h"

#include <algorithm>
#include <cmath>

#include "host/core/text.h"
#include "host/skeleton/body_frames.h"

namespace tumble::humanoid {
namespace {

/// The evidence that an axis is up. Each term lies between 0 and about 1.
struct Evidence {
  double standing = 0, lying = 0, floor_at_zero = 0, unsteady = 0, rest_stands = 0, custom = 0;
  double stands_at_zero = 0;  // even a short stand on a floor at zero tells a crawl from a climb

  double score() const {
    return standing + 0.7 * lying + 0.5 * floor_at_zero - unsteady + 0.4 * rest_stands +
           0.4 * custom + ramp(stands_at_zero, 0.05, 0.15);
  }
};

Evidence weigh(Axis axis, const std::vector<Pose>& poses, const Pose& rest, double leg,
               std::optional<Axis> usual) {
  const Vector up = direction(axis);
  const double share = 1 / static_cast<double>(poses.size());
  Evidence evidence;
  std::vector<double> floors;
  for (const Pose& pose : poses) {
    double floor = HUGE_VAL;
    for (const Placement& part : pose) {
      floor = std::min(floor, part.position.dot(up) / leg);
    }
    floors.push_back(floor);
    const double hips = hip_centre(pose).dot(up) / leg - floor;
    const double shoulders = shoulder_centre(pose).dot(up) / leg - floor;
    const double trunk = (shoulder_centre(pose) - hip_centre(pose)).normalized().dot(up);
    const double whole = (shoulder_centre(pose) - ankle_centre(pose)).normalized().dot(up);
    // A trunk that is exactly upright is unlikely to be a lying one that happens to point that way.
    const double standing =
        ramp(std::max(trunk, whole), 0.4, 0.95) + 0.3 * ramp(whole, 0.985, 0.997);
    const double lying = 1 - ramp(std::max(hips, shoulders), 0.2, 0.45);
    evidence.standing += share * standing;
    evidence.lying += share * lying;
    // Joints lie a little above a floor, and never much below it.
    const double at_zero = floor > -0.02 && floor < 0.18 ? share : 0;
    evidence.floor_at_zero += at_zero;
    evidence.stands_at_zero += at_zero * ramp(whole, 0.97, 0.99);
  }
  evidence.unsteady = ramp(quantile(floors, 0.7) - quantile(floors, 0.1), 0.05, 0.6);
  const std::optional<Rotation> stance = standing_frame(rest);
  evidence.rest_stands = stance && (*stance * Vector::UnitZ()).dot(up) > 0.9 ? 1 : 0;
  evidence.custom = axis.sign < 0 || axis.index == 0 ? 0 : axis.index == 1 ? 1 : 0.7;
  if (usual) {
    evidence.rest_stands = 0;
    evidence.custom = evidence.custom == 0 ? 0 : axis.index == usual->index ? 1.5 : 0.7;
  }
  return evidence;
}

}  // namespace

Guess<Axis> guess_up(const Anatomy& anatomy, std::vector<Pose> poses, Pose rest,
                     std::optional<Axis> usual) {
  for (Pose& pose : poses) {
    pose = anatomy.landmarks(pose);
  }
  rest = anatomy.landmarks(rest);
  const double leg_length = anatomy.leg_length;
  Axis best;
  Evidence evidence = weigh(best, poses, rest, leg_length, usual);
  Axis second;
  double second_score = -HUGE_VAL;
  for (const Axis axis : {Axis{2, 1}, Axis{0, 1}, Axis{1, -1}, Axis{2, -1}, Axis{0, -1}}) {
    Axis loser = axis;
    Evidence loser_evidence = weigh(axis, poses, rest, leg_length, usual);
    if (loser_evidence.score() > evidence.score()) {
      std::swap(best, loser);
      std::swap(evidence, loser_evidence);
    }
    if (loser_evidence.score() > second_score) {
      second = loser;
      second_score = loser_evidence.score();
    }
  }
  if (evidence.score() - second_score < 0.15) {
    return {best,
            "up is taken to be " + best.name() + ", but " + second.name() +
                " suits the poses almost as well",
            true};
  }
  std::vector<std::string> reasons;
  const auto note = [&](double part, const char* reason) {
    if (part > 0.4) {
      reasons.emplace_back(reason);
    }
  };
  note(evidence.standing, "the body stands along it");
  note(evidence.lying, "the body lies flat across it");
  note(evidence.floor_at_zero, "the lowest joint stays near zero on it");
  note(evidence.rest_stands, "the rest pose stands along it");
  return {best,
          reasons.empty() ? "it is the likeliest, though the pose says little" : joined(reasons)};
}

}  // namespace tumble::humanoid
