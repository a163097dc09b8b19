#include "host/analysis/static_contacts.h"

#include <algorithm>

#include "host/analysis/contacts.h"
#include "host/model/humanoid.h"

namespace tumble {
namespace {

struct PartPoints {
  StaticContact::Part part;
  int body;
  std::vector<int> points = {};
};

std::vector<PartPoints> points_by_part(const std::vector<FloorPoint>& points) {
  using namespace humanoid;
  using enum StaticContact::Part;
  std::vector<PartPoints> groups{{kFoot, kLeftFoot}, {kFoot, kRightFoot}, {kSeat, kPelvis},
                                 {kBack, kChest},    {kKnee, kLeftShin},  {kKnee, kRightShin},
                                 {kHand, kLeftHand}, {kHand, kRightHand}};
  for (int p = 0; p < std::ssize(points); ++p) {
    const int body = points[p].body;
    const bool is_upper_end = std::ranges::none_of(points, [&](const FloorPoint& other) {
      return other.body == body && other.centre.norm() < points[p].centre.norm();
    });
    const bool is_thigh = body == kLeftThigh || body == kRightThigh;
    const int owner = is_thigh ? kPelvis : body == kAbdomen ? kChest : body;
    const auto group = std::ranges::find(groups, owner, &PartPoints::body);
    if (group != groups.end() && (is_upper_end || !(is_thigh || group->part == kKnee))) {
      group->points.push_back(p);
    }
  }
  return groups;
}

class StaticContactFinder {
 public:
  using enum StaticContact::Part;

  StaticContactFinder(const SampledMotion& motion, const PartPoints& group)
      : motion_(motion), group_(group), limits_(thresholds::kStaticLimits[group.part]) {}

  /// Takes each sample in turn, and then the number after the last.
  void advance(int k) {
    const bool is_still = k < motion_.count() && is_slow(lowest(k), k);
    if (is_still && k == first_) {
      first_height_ = height(k);
    }
    if (is_still && std::abs(height(k) - first_height_) < thresholds::kMaxStaticRise) {
      return;
    }
    if (k - first_ >= limits_.seconds * motion_.rate() &&
        (group_.part != kKnee || kneels((first_ + k) / 2))) {
      contacts.push_back(contact_of(first_, k));
    }
    first_ = is_still ? k : k + 1;
    first_height_ = is_still ? height(k) : 0;
  }

  std::vector<StaticContact> contacts;

 private:
  Vector place(int p, int k) const { return motion_.place(k, p); }
  int lowest(int k) const {
    return std::ranges::min(group_.points, {}, [&](int p) { return place(p, k).z(); });
  }
  double height(int k) const { return place(lowest(k), k).z(); }

  bool kneels(int k) const {
    const Pose& pose = motion_.pose(k);
    return pose[group_.body].position.z() <
           pose[group_.body + 1].position.z() + thresholds::kMaxKneeRise;
  }

  bool is_slow(int p, int k) const {
    return stillness(motion_.surface_velocity(k, p).norm() / limits_.speed_scale,
                     std::min(motion_.travel(k), limits_.max_travel)) > 0;
  }

  /// Each point has its median place over the samples in which it may touch.
  StaticContact contact_of(int first, int end) const {
    StaticContact contact{group_.part, group_.body, first, end, {}};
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
      const Vector up = motion_.pose(k)[contact.body].rotation * Vector::UnitZ();
      level_samples += up.z() > std::cos(thresholds::kMaxSoleTilt) ? 1 : 0;
    }
    for (const auto& [x, y, z] : seen) {
      if (std::ssize(x) * std::ssize(group_.points) >= end - first) {
        contact.points.emplace_back(quantile(x, 0.5), quantile(y, 0.5), quantile(z, 0.5));
      }
    }
    if (contact.part == kFoot && 4 * level_samples < end - first) {
      contact.part = kToes;
    }
    std::ranges::sort(contact.points, {}, [](const Vector& point) { return point.z(); });
    return contact;
  }

  const SampledMotion& motion_;
  const PartPoints& group_;
  thresholds::StaticLimits limits_;
  int first_ = 0;  // the sample at which the present contact began
  double first_height_ = 0;
};

}  // namespace

std::vector<StaticContact> find_static_contacts(const SampledMotion& motion) {
  const std::vector<PartPoints> groups = points_by_part(motion.points());
  std::vector<StaticContactFinder> finders;
  finders.reserve(groups.size());
  for (const PartPoints& group : groups) {
    finders.emplace_back(motion, group);
  }
  for (int k = 0; k <= motion.count(); ++k) {
    for (StaticContactFinder& finder : finders) {
      finder.advance(k);
    }
  }
  std::vector<StaticContact> contacts;
  for (StaticContactFinder& finder : finders) {
    std::ranges::move(finder.contacts, std::back_inserter(contacts));
  }
  std::ranges::stable_sort(contacts, {}, &StaticContact::first);
  return contacts;
}

}  // namespace tumble
