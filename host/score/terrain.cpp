#include "host/score/terrain.h"

#include <algorithm>

#include "host/fit/fit_scene.h"
#include "host/motion/smoothing.h"

namespace tumble::scoring {
namespace {

/// Captures on stairs, slopes and ladders measure up to 0.4, and clips that were lifted about 1.
constexpr double kMaxLevitation = 0.5;
constexpr double kMinClimb = 0.09;  // m; a capture's flat floor may be as uneven as this
/// In m/s. No support would save a clip that skates so, and the search for one is slow.
constexpr double kHopelessSkating = 0.3;

// A part is planted while its speed, with that of its turning at this radius, is under this.
constexpr double kPlantedSpeed = 0.12, kTurningRadius = 0.15;
constexpr double kStepTime = 0.4;   // s, over which the body's level is averaged
constexpr double kNoClimb = 0.003;  // m/s

// In metres: where captures that mean their floor to be at zero have it.
constexpr double kLowestUsualFloor = -0.04, kHighestUsualFloor = 0.08;
constexpr double kMinShareOnFloor = 0.1;

struct Planted {
  double weight = 0;  // 1 if it is surely planted and bears the body
  double rise = 0;    // m/s
};

/// The part that is the most surely planted at a sample.
Planted stillest_part(const std::vector<Sample>& samples, int k,
                      const std::vector<FloorPoint>& points) {
  const Pose& pose = samples[k].pose;
  std::vector<const FloorPoint*> lowest(pose.size());
  for (const FloorPoint& point : points) {
    const FloorPoint*& low = lowest[point.body];
    low = low == nullptr || point.height(pose) < low->height(pose) ? &point : low;
  }
  Planted best;
  for (const FloorPoint* point : lowest) {
    if (point == nullptr) {
      continue;
    }
    const auto [velocity, turning] = surface_motion(samples, k, *point);
    const double ratio = (velocity.head<2>().norm() + kTurningRadius * turning) / kPlantedSpeed;
    if (const double weight = samples[k].borne() / (1 + std::pow(ratio, 4)); weight > best.weight) {
      best = {weight, velocity.z()};
    }
  }
  return best;
}

/// The share of a body's climb and descent that it makes with its feet planted, and not by
/// stepping. It is the regression of the planted part's rate of rise on that of the body's level.
double levitation(const Fit& fit, const std::vector<Sample>& samples, bool is_floor_given) {
  const std::vector<FloorPoint> points = floor_points(fit.ragdoll);
  std::vector<double> slacks;
  std::ranges::transform(points, std::back_inserter(slacks),
                         [&](const FloorPoint& point) { return slack_of(fit, point.body); });
  std::vector<double> borne, levels;
  for (const Sample& sample : samples) {
    double level = HUGE_VAL;
    for (std::size_t p = 0; p < points.size(); ++p) {
      level = std::min(level, points[p].height(sample.pose) + slacks[p]);
    }
    levels.push_back(borne.emplace_back(sample.borne() + 1e-6) * level);
  }
  levels = smoothed(levels, kStepTime * kSampleRate);
  std::ranges::transform(levels, smoothed(borne, kStepTime * kSampleRate), levels.begin(),
                         std::divides());
  // A body that never comes down to a floor that the job gave is not on a platform: it hovers.
  const auto [lowest, highest] = std::ranges::minmax(levels);
  if (is_floor_given && lowest > kHighestUsualFloor) {
    return 1;
  }
  if (highest - lowest < kMinClimb) {
    return 0;
  }
  double risen = 0;
  double climbed = 1e-12;
  for (int k = 1; k + 1 < std::ssize(samples); ++k) {
    const double climb = (levels[k + 1] - levels[k - 1]) * kSampleRate / 2;
    const auto [weight, rise] = stillest_part(samples, k, points);
    // Steeper moments say more, though less than in proportion, so that one jump does not decide.
    const double steepness = std::sqrt(std::abs(climb));
    risen += weight * std::copysign(steepness, climb) * rise;
    climbed += weight * (steepness * std::abs(climb) + std::pow(kNoClimb, 1.5));
  }
  return risen / climbed;
}

/// The fit takes the lowest level at which the body stays, which is under the floor if it sinks.
/// This moves it to near the file's zero if the body also stays there, and returns whether it did.
bool prefer_floor_at_zero(Fit& fit) {
  Calibration& read = fit.calibration;
  const double found = read.floor.value * read.metres_per_unit.value;
  const auto is_usual = [](double floor) {
    return floor > kLowestUsualFloor && floor < kHighestUsualFloor;
  };
  if (is_usual(found)) {
    return false;
  }
  std::vector<double> heights;
  for (int key = 0; key < fit.motion.keys(); ++key) {
    const double lowest = lowest_point(fit.ragdoll, pose_at_key(fit.ragdoll, fit.motion, key));
    if (is_usual(found + lowest) && lowest > kHighestUsualFloor) {
      heights.push_back(lowest);
    }
  }
  if (static_cast<double>(heights.size()) < kMinShareOnFloor * fit.motion.keys()) {
    return false;
  }
  const double rise = quantile(heights, 0.5);
  fit.motion.translate(Vector(0, 0, -rise));
  read.floor.value += rise / read.metres_per_unit.value;
  return true;
}

}  // namespace

std::vector<Sample> settle_terrain(Fit& fit, const Clip& clip, const FitOptions& options) {
  std::vector<Sample> samples = sample_support(fit);
  if (!fit.is_humanoid || !options.infers_scene) {
    return samples;
  }
  const bool is_floor_given = options.clip.floor.has_value();
  if (levitation(fit, samples, is_floor_given) > kMaxLevitation) {
    const bool has_moved = !is_floor_given && options.supports.empty() && prefer_floor_at_zero(fit);
    return has_moved ? sample_support(fit) : std::move(samples);
  }
  double skating = 0;
  for (const Sample& sample : samples) {
    skating += sample.skating() / static_cast<double>(samples.size());
  }
  if (skating > kHopelessSkating) {
    return samples;
  }
  find_scene(fit, clip, options);
  const bool has_changed = !fit.scene.obstacles.empty() || fit.inferred.lift != 0;
  return has_changed ? sample_support(fit) : std::move(samples);
}

}  // namespace tumble::scoring
