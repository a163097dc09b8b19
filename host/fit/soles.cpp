#include "host/fit/soles.h"

#include <algorithm>
#include <cmath>

#include "host/analysis/floor.h"

namespace tumble::humanoid {
namespace {

// Lengths are in metres, for a leg of the typical length.

// A sole, from its ankle. Skeletons put the toe's joint anywhere, so it is kept near a person's.
constexpr double kTypicalDepth = 0.07, kLeastDepth = 0.05, kMostDepth = 0.11;
constexpr double kTypicalBall = 0.14, kNearestBall = 0.13, kFurthestBall = 0.15;
constexpr double kUnderBall = 0.015;    // from the toe's joint down to the sole
constexpr double kShortestFoot = 0.05;  // a toe's joint that is nearer the ankle shows no direction
/// Soles that are further apart in height than this stand on different things.
constexpr double kMaxSoleStep = 0.04;

// A foot may be flat on the floor if it and its shin are this near upright, and no joint is this
// far under its ankle.
constexpr double kMaxFootTilt = 35 * kDegree, kMaxShinTilt = 45 * kDegree, kMaxUnderAnkle = 0.12;
/// A foot's rotation counts as the speed that it gives at this radius, over this time each way.
constexpr double kFootRadius = 0.3, kFootSpeedTime = 0.03;
/// The quantiles of those keys' speeds and heights that are surely of a planted foot.
constexpr double kSlowShare = 0.25, kLowShare = 0.3;
/// A flat foot is this near that height, and this near the mean tilt, and so has no raised heel.
constexpr SoftLimit kFlatRise{0, 0.02}, kFlatTilt{4 * kDegree, 12 * kDegree};

/// A foot that the source does not show is turned flat within this rise above the other, in legs,
/// and this tilt.
constexpr SoftLimit kUnseenRise{0.03, 0.2}, kUnseenTilt{30 * kDegree, 75 * kDegree};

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
  const int span = std::max(1, static_cast<int>(kFootSpeedTime / landmarks.frame_time));
  std::vector<Stance> stances;
  std::vector<double> heights;
  for (int k = 0; k < count; ++k) {
    const Placement& ankle = keys[k][foot];
    const Vector up = (ankle.rotation * frame).conjugate() * Vector::UnitZ();
    const Vector shin = (keys[k][foot - 1].position - ankle.position).normalized();
    const bool is_lowest = std::ranges::all_of(keys[k], [&](const Placement& part) {
      return part.position.z() > ankle.position.z() - kMaxUnderAnkle * scale;
    });
    if (up.z() > std::cos(kMaxFootTilt) && shin.z() > std::cos(kMaxShinTilt) && is_lowest) {
      const Placement& before = keys[std::max(k - span, 0)][foot];
      const Placement& after = keys[std::min(k + span, count - 1)][foot];
      const double travel = (after.position - before.position).norm() / scale +
                            kFootRadius * after.rotation.angularDistance(before.rotation);
      stances.push_back({ankle.position.z(), up, travel / (2 * span * landmarks.frame_time)});
      heights.push_back(ankle.position.z());
    }
  }
  if (!stances.empty()) {
    const double top = top_of_floor(heights, thresholds::kFloorUnevenness * scale);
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
  const double slow = quantile(speeds, kSlowShare);
  const double low = quantile(heights, kLowShare);
  Plant plant;
  // First the low and still keys, which leaves out a raised heel; then all that agree with those.
  for (int round = 0; round < 3; ++round) {
    Plant sum{Vector::Zero(), 0};
    double total = 0;
    for (const Stance& stance : stances) {
      const double agrees = round == 0 ? kFlatRise((stance.height - low) / scale)
                                       : kFlatTilt(angle_between(stance.up, plant.up));
      const double weight = 1e-9 + agrees * thresholds::kHoveringSpeed(stance.speed - slow);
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
      const double share = kUnseenRise(rise) * kUnseenTilt(tilt.norm());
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
    }
    const Vector ball = frames[foot].conjugate() * landmarks.tip[foot] / scale;
    if (ball.head<2>().norm() > kShortestFoot) {
      frames[foot] =
          frames[foot] * from_rotation_vector(Vector(0, 0, std::atan2(ball.y(), ball.x())));
      sole_fit.sole[side] = {
          std::clamp(kUnderBall - ball.z(), kLeastDepth, kMostDepth) * scale,
          std::clamp(ball.head<2>().norm(), kNearestBall, kFurthestBall) * scale};
    } else {
      sole_fit.sole[side] = {kTypicalDepth * scale, kTypicalBall * scale};
    }
  }

  auto& [left, right] = sole_fit.sole;
  if (ankle[0] && ankle[1]) {
    // Both soles stand on one floor, unless one foot was only ever up on something.
    const double step = (*ankle[0] - left.depth) - (*ankle[1] - right.depth);
    if (std::abs(step) < kMaxSoleStep * scale) {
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
