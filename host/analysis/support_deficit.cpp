#include "host/analysis/support_deficit.h"

#include <algorithm>
#include <cmath>

#include "host/analysis/needed_loads.h"
#include "host/model/humanoid.h"

namespace tumble {

SupportDeficit::SupportDeficit(const SampledMotion& motion, const Scene& scene, double reach)
    : rate_(motion.rate()) {
  using namespace thresholds;
  const std::vector<Wrench> needed = needed_loads(motion, kSlowLoads);
  needs_.reserve(motion.count());
  std::vector<Vector> contacts;
  for (int k = 0; k < motion.count(); ++k) {
    const auto& [force, moment] = needed[k];
    const Pose& pose = motion.pose(k);
    const Vector aim = Vector::UnitZ().cross(moment) / std::max(force.z(), kMinSupportedForce);
    Need& need = needs_.emplace_back(Need{centre_of_mass(motion.ragdoll(), pose), force, aim});
    contacts.clear();
    for (const FloorPoint& point : motion.points()) {
      if (scene.height(point, pose) < (humanoid::is_hand(point.body) ? kHandReach : reach)) {
        contacts.push_back(point.place(pose));
      }
    }
    need.add(contacts);
  }
}

void SupportDeficit::Need::add(const std::vector<Vector>& more) {
  has_contact = has_contact || !more.empty();
  is_met = deficit(*this, more) == 0;
  if (is_met) {
    contacts = std::vector<Vector>();
  } else {
    contacts.insert(contacts.end(), more.begin(), more.end());
  }
}

double SupportDeficit::deficit(const Need& need, const std::vector<Vector>& more) {
  if (need.is_met || need.force.z() < thresholds::kMinSupportedForce) {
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
  const double distance = std::max(low.maxCoeff(), -high.minCoeff());
  return need.force.z() *
         std::clamp(distance - thresholds::kLineTolerance, 0.0, thresholds::kMaxLineDistance);
}

double SupportDeficit::at(int sample) const { return deficit(needs_[sample], {}); }

double SupportDeficit::gain(const StaticContact& contact) const {
  double sum = 0;
  for (int k = contact.first; k < contact.end; ++k) {
    const double before = at(k);
    sum += before > 0 ? before - deficit(needs_[k], contact.points) : 0;
  }
  return sum / rate_;
}

double SupportDeficit::share_alone(const StaticContact& contact) const {
  const auto alone = std::count_if(needs_.begin() + contact.first, needs_.begin() + contact.end,
                                   [](const Need& need) { return !need.has_contact; });
  return static_cast<double>(alone) / (contact.end - contact.first);
}

void SupportDeficit::add(const StaticContact& contact) {
  const bool is_trunk =
      contact.part == StaticContact::kSeat || contact.part == StaticContact::kBack;
  const auto margin = static_cast<int>(std::lround(
      rate_ * (is_trunk ? thresholds::kTrunkSettlingTime : thresholds::kLimbSettlingTime)));
  for (int k = std::max(contact.first - margin, 0);
       k < contact.end + margin && k < std::ssize(needs_); ++k) {
    needs_[k].add(contact.points);
  }
}

}  // namespace tumble
