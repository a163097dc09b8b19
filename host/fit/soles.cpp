#include "host/fit/soles.h"

#include <algorithm>
#include <cmath>

namespace tumble::humanoid {
namespace {

// Lengths are for a leg of the typical length.
constexpr double kTypicalDepth = 0.07;
constexpr double kUnderBall = 0.015;  // from the toe's joint down to the sole
constexpr double kFloorBand = 0.05;   // how uneven one floor may seem to be in a capture

struct Stance {
  double height;
  Vector up;  // in the foot's frame
  double speed;
};

/// Keys in which the foot is about level under an upright shin, at its lowest level.
std::vector<Stance> find_stances(const Landmarks& landmarks, int foot, const Rotation& frame,
                                 double scale) {
  const auto& keys = landmarks.keys;
  const int count = static_cast<int>(keys.size());
  const int span = std::max(1, static_cast<int>(0.03 / landmarks.frame_time));
  std::vector<Stance> stances;
  std::vector<double> heights;
  for (int k = 0; k < count; ++k) {
    const Placement& ankle = keys[k][foot];
    const Vector up = (ankle.rotation * frame).conjugate() * Vector::UnitZ();
    const Vector shin = (keys[k][foot - 1].position - ankle.position).normalized();
    const bool is_lowest = std::ranges::all_of(keys[k], [&](const Placement& part) {
      return part.position.z() > ankle.position.z() - 0.12 * scale;
    });
    if (up.z() > std::cos(35 * kDegree) && shin.z() > std::cos(45 * kDegree) && is_lowest) {
      const Placement& before = keys[std::max(k - span, 0)][foot];
      const Placement& after = keys[std::min(k + span, count - 1)][foot];
      const double travel = (after.position - before.position).norm() / scale +
                            0.3 * after.rotation.angularDistance(before.rotation);
      stances.push_back({ankle.position.z(), up, travel / (2 * span * landmarks.frame_time)});
      heights.push_back(ankle.position.z());
    }
  }
  if (!stances.empty()) {
    const double top = quantile(heights, 0.1) + kFloorBand * scale;
    std::erase_if(stances, [&](const Stance& stance) { return stance.height > top; });
  }
  return stances;
}

/// A planted foot's mean up vector and height. The means' weights vary smoothly with the data, so
/// that rounding in a file does not change the sole.
struct Plant {
  Vector up = Vector::UnitZ();
  double height = 0;
};

Plant find_plant(const std::vector<Stance>& stances, double scale) {
  std::vector<double> speeds;
  std::vector<double> heights;
  for (const Stance& stance : stances) {
    speeds.push_back(stance.speed);
    heights.push_back(stance.height);
  }
  // On a treadmill, or in a clip that runs on the spot, even a planted foot moves.
  const double slow = quantile(speeds, 0.25) + 0.15;
  const double low = quantile(heights, 0.3);
  Plant plant;
  // First the low and still keys, which leaves out a raised heel; then all that agree with those.
  for (int round = 0; round < 3; ++round) {
    Plant sum{Vector::Zero(), 0};
    double total = 0;
    for (const Stance& stance : stances) {
      const double agrees =
          round == 0 ? 1 - ramp(stance.height - low, 0, 0.02 * scale)
                     : 1 - ramp(angle_between(stance.up, plant.up), 4 * kDegree, 12 * kDegree);
      const double weight = 1e-9 + agrees * (1 - ramp(stance.speed, slow, 2 * slow));
      sum.up += weight * stance.up;
      sum.height += weight * stance.height;
      total += weight;
    }
    plant = {sum.up.normalized(), sum.height / total};
  }
  return plant;
}

}  // namespace

void level_feet(Landmarks& landmarks) {
  for (Pose& key : landmarks.keys) {
    const double lower = std::min(key[kLeftFoot].position.z(), key[kRightFoot].position.z());
    for (const int foot : {kLeftFoot, kRightFoot}) {
      Rotation& rotation = key[foot].rotation;
      const Vector tilt =
          to_rotation_vector(rotation_between(rotation * Vector::UnitY(), Vector::UnitZ()));
      const double rise = (key[foot].position.z() - lower) / landmarks.leg_length;
      const double share =
          (1 - ramp(rise, 0.03, 0.2)) * (1 - ramp(tilt.norm(), 30 * kDegree, 75 * kDegree));
      rotation = from_rotation_vector(tilt * share) * rotation;
    }
  }
}

SoleFit fit_soles(const Landmarks& landmarks, BodyFrames& frames) {
  const double scale = landmarks.leg_length / kTypicalLeg;
  SoleFit sole_fit;
  std::array<std::optional<double>, 2> ankle;
  for (int side = 0; side < 2; ++side) {
    const int foot = side == 0 ? kLeftFoot : kRightFoot;
    const std::vector<Stance> stances = find_stances(landmarks, foot, frames[foot], scale);
    if (!stances.empty()) {
      const Plant plant = find_plant(stances, scale);
      frames[foot] = frames[foot] * rotation_between(Vector::UnitZ(), plant.up);
      ankle[side] = plant.height;
      sole_fit.planted_keys += static_cast<int>(stances.size());
    }
    const Vector ball = frames[foot].conjugate() * landmarks.tip[foot] / scale;
    if (ball.head<2>().norm() > 0.05) {
      frames[foot] =
          frames[foot] * from_rotation_vector(Vector(0, 0, std::atan2(ball.y(), ball.x())));
      // Skeletons put the toe's joint anywhere, so the ball is kept near a person's.
      sole_fit.sole[side] = {std::clamp(kUnderBall - ball.z(), 0.05, 0.11) * scale,
                             std::clamp(ball.head<2>().norm(), 0.13, 0.15) * scale};
    } else {
      sole_fit.sole[side] = {kTypicalDepth * scale, 0.14 * scale};
    }
  }

  auto& [left, right] = sole_fit.sole;
  if (ankle[0] && ankle[1]) {
    // Both soles stand on one floor, unless one foot was only ever up on something.
    const double step = (*ankle[0] - left.depth) - (*ankle[1] - right.depth);
    if (std::abs(step) < 0.04 * scale) {
      left.depth += step / 2;
      right.depth -= step / 2;
    }
  }
  for (int side = 0; side < 2; ++side) {
    if (ankle[side]) {
      sole_fit.floor =
          std::min(sole_fit.floor.value_or(HUGE_VAL), *ankle[side] - sole_fit.sole[side].depth);
    }
  }
  return sole_fit;
}

}  // namespace tumble::humanoid
