#include "host/fit/supports/rests.h"

#include <algorithm>

#include "host/analysis/inverse_dynamics.h"
#include "host/model/humanoid.h"
#include "host/motion/smoothing.h"

namespace tumble::supports {
namespace {

struct Stillness {
  double speed;    // m/s
  double seconds;  // the shortest rest
  double spread;   // m above the part's lowest point, within which its other points may touch
};

constexpr Stillness kStillness[] = {
    {0.3, 0.1, 0.06}, {0.15, 0.3, 0.05}, {0.15, 0.3, 0.04}, {0.2, 0.2, 0.02}, {0.3, 0.1, 0.04}};
/// The faster the body travels, the more a planted foot or hand seems to slide in a capture.
constexpr double kSlideShare = 0.3;
constexpr double kMaxSoleTilt = 32 * kDegree;
constexpr double kMaxKneeRise = 0.1;  // m above its ankle
constexpr double kMaxDrift = 0.07;    // m; a part that rises or sinks by more has a new rest

constexpr double kNeedSmoothing = 0.05;  // s
constexpr double kMinForce = 0.35;       // weights; with less, the body may be in flight
/// In m. Errors in masses and capture put the line of action this far outside the contacts.
constexpr double kAimTolerance = 0.1;
constexpr double kMaxMiss = 0.4;  // m, as for a body with no contact at all

constexpr int kKeptPoses = 2048;  // enough for nearly any rest

struct Group {
  Part part;
  int body;
  std::vector<int> points = {};
};

std::vector<Group> group_points(const std::vector<FloorPoint>& points) {
  using namespace humanoid;
  std::vector<Group> groups{{kFoot, kLeftFoot}, {kFoot, kRightFoot}, {kSeat, kPelvis},
                            {kBack, kChest},    {kKnee, kLeftShin},  {kKnee, kRightShin},
                            {kHand, kLeftHand}, {kHand, kRightHand}};
  for (int p = 0; p < std::ssize(points); ++p) {
    const int body = points[p].body;
    const bool is_upper_end = std::ranges::none_of(points, [&](const FloorPoint& other) {
      return other.body == body && other.centre.norm() < points[p].centre.norm();
    });
    const bool is_thigh = body == kLeftThigh || body == kRightThigh;
    const int owner = is_thigh ? kPelvis : body == kAbdomen ? kChest : body;
    const auto group = std::ranges::find(groups, owner, &Group::body);
    if (group != groups.end() && (is_upper_end || !(is_thigh || group->part == kKnee))) {
      group->points.push_back(p);
    }
  }
  return groups;
}

class RestFinder {
 public:
  RestFinder(const Samples& samples, const Group& group)
      : samples_(samples), group_(group), limits_(kStillness[group.part]) {}

  /// Takes each sample in turn, and then the number after the last.
  void advance(int k) {
    const bool is_still = k < samples_.count() && is_slow(lowest(k), k);
    if (is_still && k == first_) {
      first_height_ = height(k);
    }
    if (is_still && std::abs(height(k) - first_height_) < kMaxDrift) {
      return;
    }
    if (k - first_ >= limits_.seconds * kRate &&
        (group_.part != kKnee || kneels((first_ + k) / 2))) {
      rests.push_back(rest_of(first_, k));
    }
    first_ = is_still ? k : k + 1;
    first_height_ = is_still ? height(k) : 0;
  }

  std::vector<Rest> rests;

 private:
  Vector place(int p, int k) const { return samples_.points[p].place(samples_.pose(k)); }
  int lowest(int k) const {
    return std::ranges::min(group_.points, {}, [&](int p) { return place(p, k).z(); });
  }
  double height(int k) const { return place(lowest(k), k).z(); }

  bool kneels(int k) const {
    const Pose& pose = samples_.pose(k);
    return pose[group_.body].position.z() < pose[group_.body + 1].position.z() + kMaxKneeRise;
  }

  bool is_slow(int p, int k) const {
    const int from = std::max(k - 1, 0);
    const int to = std::min(k + 1, samples_.count() - 1);
    const double travel = (samples_.position(to, 0) - samples_.position(from, 0)).norm();
    const bool may_slide = group_.part == kFoot || group_.part == kHand;
    return (place(p, to) - place(p, from)).norm() <
           limits_.speed * (to - from) / kRate + (may_slide ? kSlideShare * travel : 0);
  }

  /// Each point has its median place over the samples in which it may touch.
  Rest rest_of(int first, int end) const {
    Rest rest{group_.part, group_.body, first, end, {}};
    std::vector<std::array<std::vector<double>, 3>> seen(group_.points.size());  // [point][axis]
    int level_samples = 0;
    for (int k = first; k < end; ++k) {
      const double top = height(k) + limits_.spread;
      for (std::size_t i = 0; i < seen.size(); ++i) {
        const Vector at = place(group_.points[i], k);
        const bool may_touch = at.z() < top && is_slow(group_.points[i], k);
        for (int axis = 0; axis < 3 && may_touch; ++axis) {
          seen[i][axis].push_back(at[axis]);
        }
      }
      const Vector up = samples_.pose(k)[rest.body].rotation * Vector::UnitZ();
      level_samples += up.z() > std::cos(kMaxSoleTilt) ? 1 : 0;
    }
    for (const auto& [x, y, z] : seen) {
      if (std::ssize(x) * std::ssize(group_.points) >= end - first) {
        rest.points.emplace_back(quantile(x, 0.5), quantile(y, 0.5), quantile(z, 0.5));
      }
    }
    if (rest.part == kFoot && 4 * level_samples < end - first) {
      rest.part = kToes;
    }
    std::ranges::sort(rest.points, {}, [](const Vector& point) { return point.z(); });
    return rest;
  }

  const Samples& samples_;
  const Group& group_;
  Stillness limits_;
  int first_ = 0;  // the sample at which the present rest began
  double first_height_ = 0;
};

/// Central differences, which repeat at the ends.
std::vector<Vector> rates_of(const std::vector<Vector>& values) {
  const int last = static_cast<int>(values.size()) - 1;
  std::vector<Vector> rates;
  for (int k = 0; k <= last; ++k) {
    const int middle = std::clamp(k, 1, last - 1);
    rates.emplace_back((values[middle + 1] - values[middle - 1]) * kRate / 2);
  }
  return rates;
}

/// The body's centre of mass, and its angular momentum about that for a mass of 1, at each sample.
struct Momenta {
  std::vector<Vector> centres, angular;
};

Momenta momenta_of(const Samples& samples) {
  const std::vector<Body>& bodies = samples.ragdoll.bodies;
  const double mass = samples.ragdoll.mass();
  Momenta momenta;
  std::array<std::vector<Vector>, 3> arms;  // to each body's centre, in the latest three samples
  const auto add_angular = [&](const std::vector<Vector>& own) {
    Vector& sum = momenta.angular.emplace_back(Vector::Zero());
    for (std::size_t b = 0; b < bodies.size(); ++b) {
      sum += bodies[b].mass / mass * own[b].cross(Vector((arms[2][b] - arms[0][b]) * kRate / 2));
    }
  };
  for (int k = 0; k < samples.count(); ++k) {
    const Pose& pose = samples.pose(k);
    const Vector centre = momenta.centres.emplace_back(centre_of_mass(samples.ragdoll, pose));
    std::rotate(arms.begin(), arms.begin() + 1, arms.end());
    arms[2].resize(bodies.size());
    for (std::size_t b = 0; b < bodies.size(); ++b) {
      arms[2][b] = pose[b].position + pose[b].rotation * bodies[b].com - centre;
    }
    // The first and the last sample take their neighbours' velocities.
    if (k == 2) {
      add_angular(arms[0]);
    }
    if (k >= 2) {
      add_angular(arms[1]);
    }
  }
  add_angular(arms[2]);
  return momenta;
}

}  // namespace

Samples::Samples(const Ragdoll& human, const Trajectory& motion)
    : ragdoll(human),
      points(floor_points(human)),
      motion_(motion),
      count_(static_cast<int>(motion.duration() * kRate) + 1),
      kept_(std::min(count_, kKeptPoses), {-1, {}}) {}

const Pose& Samples::pose(int sample) const {
  auto& [number, kept] = kept_[sample % kKeptPoses];
  if (number != sample) {
    kept = pose_at_time(ragdoll, motion_, sample / kRate);
    number = sample;
  }
  return kept;
}

std::vector<Rest> find_rests(const Samples& samples) {
  const std::vector<Group> groups = group_points(samples.points);
  std::vector<RestFinder> finders;
  finders.reserve(groups.size());
  for (const Group& group : groups) {
    finders.emplace_back(samples, group);
  }
  for (int k = 0; k <= samples.count(); ++k) {
    for (RestFinder& finder : finders) {
      finder.advance(k);
    }
  }
  std::vector<Rest> rests;
  for (RestFinder& finder : finders) {
    std::ranges::move(finder.rests, std::back_inserter(rests));
  }
  std::ranges::stable_sort(rests, {}, &Rest::first);
  return rests;
}

Shortfall::Shortfall(const Samples& samples, const Scene& scene, double reach) {
  const auto [centres, momenta] = momenta_of(samples);
  const auto accelerations = smoothed(rates_of(rates_of(centres)), kNeedSmoothing * kRate);
  const auto moments = smoothed(rates_of(momenta), kNeedSmoothing * kRate);
  needs_.reserve(samples.count());
  std::vector<Vector> contacts;
  for (int k = 0; k < samples.count(); ++k) {
    const Vector force = accelerations[k] / kEarthGravity + Vector::UnitZ();
    const Vector aim =
        Vector::UnitZ().cross(moments[k]) / (kEarthGravity * std::max(force.z(), kMinForce));
    Need& need = needs_.emplace_back(Need{centres[k], force, aim});
    const Pose& pose = samples.pose(k);
    contacts.clear();
    for (const FloorPoint& point : samples.points) {
      if (scene.height(point, pose) < (is_hand(point.body) ? kHandReach : reach)) {
        contacts.push_back(point.place(pose));
      }
    }
    need.add(contacts);
  }
}

void Shortfall::Need::add(const std::vector<Vector>& more) {
  has_contact = has_contact || !more.empty();
  is_met = shortfall(*this, more) == 0;
  if (is_met) {
    contacts = std::vector<Vector>();
  } else {
    contacts.insert(contacts.end(), more.begin(), more.end());
  }
}

double Shortfall::shortfall(const Need& need, const std::vector<Vector>& more) {
  if (need.is_met || need.force.z() < kMinForce) {
    return 0;
  }
  // The distance to a convex hull is the greatest by which any direction separates the two.
  constexpr double kSine = 0.3826834324, kCosine = 0.9238795325, kHalf = std::numbers::sqrt2 / 2;
  const Eigen::Array<double, 8, 1> x{1, kCosine, kHalf, kSine, 0, -kSine, -kHalf, -kCosine};
  const Eigen::Array<double, 8, 1> y{0, kSine, kHalf, kCosine, 1, kCosine, kHalf, kSine};
  Eigen::Array<double, 8, 1> low = Eigen::Array<double, 8, 1>::Constant(HUGE_VAL);
  Eigen::Array<double, 8, 1> high = -low;
  for (const std::vector<Vector>* contacts : {&need.contacts, &more}) {
    for (const Vector& contact : *contacts) {
      const Vector arm = contact - need.centre;
      const Vector level = arm - need.force * (arm.z() / need.force.z()) - need.aim;
      low = low.min(x * level.x() + y * level.y());
      high = high.max(x * level.x() + y * level.y());
    }
  }
  const double miss = std::max(low.maxCoeff(), -high.minCoeff());
  return need.force.z() * std::clamp(miss - kAimTolerance, 0.0, kMaxMiss);
}

double Shortfall::at(int sample) const { return shortfall(needs_[sample], {}); }

double Shortfall::gain(const Rest& rest) const {
  double sum = 0;
  for (int k = rest.first; k < rest.end; ++k) {
    const double before = at(k);
    sum += before > 0 ? before - shortfall(needs_[k], rest.points) : 0;
  }
  return sum / kRate;
}

double Shortfall::share_alone(const Rest& rest) const {
  const auto alone = std::count_if(needs_.begin() + rest.first, needs_.begin() + rest.end,
                                   [](const Need& need) { return !need.has_contact; });
  return static_cast<double>(alone) / (rest.end - rest.first);
}

void Shortfall::add(const Rest& rest) {
  // A part bears load a little before it has come to rest, and after it has begun to move.
  const int margin = rest.part == kSeat || rest.part == kBack ? 8 : 2;
  for (int k = std::max(rest.first - margin, 0); k < rest.end + margin && k < std::ssize(needs_);
       ++k) {
    needs_[k].add(rest.points);
  }
}

}  // namespace tumble::supports
