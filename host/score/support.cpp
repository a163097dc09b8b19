#include "host/score/support.h"

#include <algorithm>

#include "host/model/humanoid.h"
#include "host/motion/smoothing.h"

namespace tumble::scoring {
namespace {

/// Twice differentiating a capture magnifies its noise, so the needed loads are smoothed by this
/// many seconds. A contact then counts for `kMargin` samples around it, as its load does.
constexpr double kLoadSmoothing = 0.035;
constexpr int kMargin = 3;

constexpr double kAdultMass = 70;  // kg

// Lengths are in metres, for an adult.
constexpr double kSureReach = 0.04, kFarthestReach = 0.1;  // of a surface, for a contact
/// How far a part's shape may be from the real one's. A sole is fitted to the clip, a trunk or a
/// limb is only typical, and captures often get the wrist's bend wrong.
constexpr double kLimbSlack = 0.04, kHandSlack = 0.1;
constexpr double kToeLength = 0.07;
/// A body's slide is that of its slowest point within this of its lowest, so that it may pivot.
constexpr double kPivotBand = 0.03;
/// In m/s for each metre that a body is above the lowest one, so that a still hand in the air does
/// not excuse sliding feet.
constexpr double kSlidePerHeight = 10;

void find_needed_loads(const Ragdoll& ragdoll, std::vector<Sample>& samples) {
  const int count = static_cast<int>(samples.size());
  const double mass = ragdoll.mass();
  std::vector<Vector> momenta,
      angular_momenta;  // between each sample and the next, for a mass of 1
  for (int k = 0; k + 1 < count; ++k) {
    const Sample& next = samples[k + 1];
    Sample& now = samples[k];
    Vector angular = Vector::Zero();
    for (std::size_t b = 0; b < ragdoll.bodies.size(); ++b) {
      const Body& body = ragdoll.bodies[b];
      const Vector from = now.pose[b].position + now.pose[b].rotation * body.com;
      const Vector to = next.pose[b].position + next.pose[b].rotation * body.com;
      const Rotation& rotation = now.pose[b].rotation;
      angular += body.mass * (from - now.centre).cross(to - next.centre) +
                 rotation * (body.inertia *
                             to_rotation_vector(rotation.conjugate() * next.pose[b].rotation));
      now.speed += body.mass / mass * (to - from).norm() * kSampleRate;
    }
    momenta.emplace_back((next.centre - now.centre) * kSampleRate);
    angular_momenta.emplace_back(angular * kSampleRate / mass);
  }
  samples.back().speed = samples[std::max(count - 2, 0)].speed;

  const auto rates_in_weights = [&](const std::vector<Vector>& values) {
    std::vector<Vector> rates(count, Vector::Zero());
    for (int k = 1; k + 1 < count; ++k) {
      rates[k] = (values[k] - values[k - 1]) * (kSampleRate / kEarthGravity);
    }
    // Holding an end's rate would magnify its noise, so the mean is over the samples that have one.
    std::vector<double> weights(count, 1);
    weights.front() = weights.back() = 0;
    weights = smoothed(weights, kLoadSmoothing * kSampleRate);
    rates = smoothed(rates, kLoadSmoothing * kSampleRate);
    for (int k = 0; k < count; ++k) {
      rates[k] /= std::max(weights[k], 1e-9);
    }
    return rates;
  };
  const std::vector<Vector> forces = rates_in_weights(momenta);
  const std::vector<Vector> moments = rates_in_weights(angular_momenta);
  for (int k = 0; k < count; ++k) {
    samples[k].needed = {forces[k] + Vector::UnitZ(), moments[k]};
  }
}

class ContactFinder {
 public:
  ContactFinder(const Fit& fit, std::vector<Sample>& samples)
      : size_(relative_size(fit.ragdoll)), points_(floor_points(fit.ragdoll)), samples_(samples) {
    for (const FloorPoint& point : points_) {
      slacks_.push_back(slack_of(fit, point.body));
    }
    for (const Sample& sample : samples) {
      std::vector<Footing>& row = footings_.emplace_back();
      row.reserve(points_.size());
      for (const FloorPoint& point : points_) {
        row.push_back(fit.scene.footing(point, sample.pose));
      }
    }
  }

  void find() {
    std::vector<double> gaps, slides;
    for (int k = 0; k < count(); ++k) {
      double gap = HUGE_VAL;
      for (std::size_t p = 0; p < points_.size(); ++p) {
        gap = std::min(gap, clearance(k, p));
        samples_[k].depth = std::max(samples_[k].depth, depth(k, p));
      }
      gaps.push_back(gap);
      slides.push_back(slide(k, gap));
      add_contacts(k);
    }
    for (int k = 0; k < count(); ++k) {
      samples_[k].gap = least_near(gaps, k);
      samples_[k].slide = least_near(slides, k);
    }
  }

 private:
  int count() const { return static_cast<int>(samples_.size()); }
  int first_near(int k) const { return std::max(k - kMargin, 0); }
  int end_near(int k) const { return std::min(k + kMargin + 1, count()); }
  double least_near(const std::vector<double>& values, int k) const {
    return *std::min_element(values.begin() + first_near(k), values.begin() + end_near(k));
  }

  double clearance(int k, std::size_t p) const {
    return std::max(0.0, footings_[k][p].gap - slacks_[p]);
  }

  /// A rigid foot that is tilted digs in where real toes would bend.
  double depth(int k, std::size_t p) const {
    const auto& [gap, normal] = footings_[k][p];
    if (gap >= 0 || slacks_[p] > 0) {
      return -gap - slacks_[p];
    }
    const Vector up = samples_[k].pose[points_[p].body].rotation * Vector::UnitZ();
    return -gap - kToeLength * size_ * up.cross(normal).norm();
  }

  void add_contacts(int k) {
    Sample& sample = samples_[k];
    for (std::size_t p = 0; p < points_.size(); ++p) {
      int nearest = k;
      for (int other = first_near(k); other < end_near(k); ++other) {
        nearest = clearance(other, p) < clearance(nearest, p) ? other : nearest;
      }
      const double nearness = 1 - ramp(clearance(nearest, p) / size_, kSureReach, kFarthestReach);
      if (nearness > 0.01) {
        sample.contacts.push_back({static_cast<int>(p),
                                   points_[p].place(sample.pose) - sample.centre,
                                   footings_[nearest][p].normal, nearness});
      }
    }
  }

  double slide(int k, double gap) const {
    double least = HUGE_VAL;
    for (std::size_t p = 0; p < points_.size(); ++p) {
      const double above = std::max(0.0, (clearance(k, p) - gap) / size_ - kPivotBand);
      if (const double doubt = kSlidePerHeight * above; doubt < least && above < kFarthestReach) {
        least = std::min(least, doubt + surface_motion(samples_, k, points_[p]).velocity.norm());
      }
    }
    return least;
  }

  double size_;
  std::vector<FloorPoint> points_;
  std::vector<double> slacks_;
  std::vector<Sample>& samples_;
  std::vector<std::vector<Footing>> footings_;  // [sample][point]
};

}  // namespace

double relative_size(const Ragdoll& ragdoll) { return std::cbrt(ragdoll.mass() / kAdultMass); }

double slack_of(const Fit& fit, int body) {
  using namespace humanoid;
  return relative_size(fit.ragdoll) * (!fit.is_humanoid                          ? kLimbSlack / 2
                                       : body == kLeftFoot || body == kRightFoot ? 0
                                       : body == kLeftHand || body == kRightHand ? kHandSlack
                                                                                 : kLimbSlack);
}

SurfaceMotion surface_motion(const std::vector<Sample>& samples, int k, const FloorPoint& point) {
  const int from = std::max(k - 2, 0);
  const int to = std::min(k + 2, static_cast<int>(samples.size()) - 1);
  const double rate = kSampleRate / std::max(to - from, 1);
  const Placement& before = samples[from].pose[point.body];
  const Placement& after = samples[to].pose[point.body];
  const Pose& now = samples[k].pose;
  const Placement own = now[point.body].inverse() * Placement{point.place(now)};
  return {((after * own).position - (before * own).position) * rate,
          2 * (after.rotation * before.rotation.conjugate()).vec().norm() * rate};
}

std::vector<Sample> sample_support(const Fit& fit) {
  std::vector<Sample> samples;
  for (int k = 0; k <= fit.motion.duration() * kSampleRate; ++k) {
    Sample& sample =
        samples.emplace_back(Sample{pose_at_time(fit.ragdoll, fit.motion, k / kSampleRate)});
    sample.centre = centre_of_mass(fit.ragdoll, sample.pose);
  }
  find_needed_loads(fit.ragdoll, samples);
  ContactFinder(fit, samples).find();
  return samples;
}

}  // namespace tumble::scoring
