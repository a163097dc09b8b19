#include "host/fit/supports/supports.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/analysis/floor.h"
#include "host/analysis/support_deficit.h"
#include "host/core/text.h"
#include "host/fit/supports/support_shapes.h"
#include "host/model/humanoid.h"

namespace tumble {
namespace supports {
namespace {

/// In m. A point this near the floor is taken to be on it, since captures' floors are uneven. Once
/// a clip is known to leave the floor, the second applies.
constexpr double kOnAnyFloor = 0.09, kOnUnevenGround = 0.035;
/// For each `Part`, the least `SupportDeficit::gain` that shows a support to be there.
constexpr double kMinGain[] = {0.04, 0.04, 0.06, 0.04, 0.02, 0.04};
/// Hands are often still in mid-air, so one that is not the only contact must explain far more.
constexpr double kMinLeaningGain = 0.4;
constexpr double kVaultingSpeed = 1;  // m/s; a hand that stays still as the body passes is not idle
constexpr double kMinLaterFootGain = 0.002,
                 kMinLaterGain = 0.015;        // once the clip is known to leave the floor
constexpr double kMinFootfallTime = 0.15;      // s, for a footfall to set the floor
constexpr double kMaxFlatTilt = 20 * kDegree;  // past it a foot is on its toes, as in a crawl

// A deficit that is this large for this many seconds is reported.
constexpr double kLargeDeficit = 0.3;
constexpr double kMinUnsupportedTime = 0.6;

/// The motion and its contacts, measured against the floor and the known supports.
class Explanation {
 public:
  Explanation(const Ragdoll& human, const Trajectory& motion, const Scene& known, double reach)
      : samples_(human, motion, kRate), deficit_(samples_, known, reach) {
    for (int k = 0; k < samples_.count(); ++k) {
      if (deficit_.at(k) > 0) {
        contacts_ = find_static_contacts(samples_);
        break;
      }
    }
    for (const Part part : {kFoot, kSeat, kBack, kKnee, kHand, kToes}) {
      choose(part, known, reach);
    }
    std::ranges::stable_sort(needed_, {}, &StaticContact::first);
  }

  bool leaves_the_floor() const {
    return std::ranges::any_of(needed_, [](const StaticContact& contact) {
      return contact.part == kFoot || contact.part == kToes;
    });
  }

  /// The height of the lowest footfalls.
  double floor() const {
    std::vector<double> heights;
    for (const StaticContact& contact : contacts_) {
      if (contact.part == kFoot && contact.end - contact.first >= kMinFootfallTime * kRate) {
        heights.push_back(contact.place().z());
      }
    }
    return heights.empty() ? 0 : floor_level(heights, kOnUnevenGround, 0);
  }

  std::vector<Support> supports(int max_count) const {
    return space_ ? fit_supports(needed_, on_floor_, *space_, max_count) : std::vector<Support>();
  }

  std::vector<Unsupported> unsupported() const {
    std::vector<Unsupported> spans;
    const std::vector<double> hands = resting_hand_heights();
    int first = 0;
    for (int k = 0; k <= samples_.count(); ++k) {
      if (k < samples_.count() && deficit_.at(k) > kLargeDeficit) {
        continue;
      }
      if (k - first > kMinUnsupportedTime * kRate) {
        const int middle = (first + k) / 2;
        const bool hangs = hands[middle] > samples_.position(middle, humanoid::kChest).z();
        spans.push_back({first / kRate, (k - 1) / kRate,
                         hangs ? "the body hangs or pulls by its hands, and a ragdoll has no grip"
                               : "no part of the body stays still where a support could bear it"});
      }
      first = k + 1;
    }
    return spans;
  }

 private:
  /// Takes a part's contacts that explain the most first, since one may make another needless.
  void choose(Part part, const Scene& known, double reach) {
    std::vector<std::pair<double, const StaticContact*>> raised;
    for (const StaticContact& contact : contacts_) {
      if (contact.part == part &&
          known.footing(contact.place(), 0).gap >
              (part == kHand && reach == kOnAnyFloor ? thresholds::kHandReach : reach)) {
        raised.emplace_back(-deficit_.gain(contact), &contact);
      } else if (contact.part == part && part == kFoot) {
        on_floor_.push_back(contact);
      }
    }
    std::ranges::stable_sort(raised, {}, &std::pair<double, const StaticContact*>::first);
    for (const auto& [first_gain, contact] : raised) {
      // Both of a pair rest on something, though either would do.
      const bool is_paired = part != kSeat && part != kBack;
      if ((is_paired ? -first_gain : deficit_.gain(*contact)) < least_gain(*contact, reach)) {
        continue;
      }
      if (!space_) {
        space_ = swept_space(samples_);
      }
      const bool may_lie_flat = part == kHand && has_climbed_;
      const StaticContact placed = may_lie_flat ? laid_flat(*contact) : *contact;
      if (has_room_under(placed, *space_, may_lie_flat)) {
        deficit_.add(placed);
        needed_.push_back(placed);
        has_climbed_ =
            has_climbed_ || (part == kFoot && placed.place().z() > thresholds::kHandReach);
      }
    }
  }

  /// Many sources keep a hand in line with its forearm, though one that bears load lies flat.
  StaticContact laid_flat(StaticContact hand) const {
    constexpr double kUpright = 0.14, kFlat = 0.03;  // m, from the wrist down to the contact
    const double wrist = samples_.position((hand.first + hand.end) / 2, hand.body).z();
    for (Vector& point : hand.points) {
      point.z() = wrist - point.z() > kUpright ? wrist - kFlat : point.z();
    }
    return hand;
  }

  double least_gain(const StaticContact& contact, double reach) const {
    if (reach < kOnAnyFloor && contact.part != kSeat && contact.part != kBack) {
      return contact.part == kFoot ? kMinLaterFootGain : kMinLaterGain;
    }
    const Vector travel =
        samples_.position(contact.end - 1, 0) - samples_.position(contact.first, 0);
    const bool vaults = travel.norm() > kVaultingSpeed * (contact.end - contact.first) / kRate;
    const bool may_be_idle =
        contact.part == kHand && needed_.empty() && !vaults && deficit_.share_alone(contact) < 0.5;
    return may_be_idle ? kMinLeaningGain : kMinGain[contact.part];
  }

  /// At each sample, the height of the higher hand that is at rest.
  std::vector<double> resting_hand_heights() const {
    std::vector<double> heights(samples_.count(), -HUGE_VAL);
    for (const StaticContact& contact : contacts_) {
      for (int k = contact.first; k < contact.end && contact.part == kHand; ++k) {
        heights[k] = std::max(heights[k], contact.place().z());
      }
    }
    return heights;
  }

  SampledMotion samples_;
  SupportDeficit deficit_;
  std::vector<StaticContact> contacts_, needed_, on_floor_;
  std::optional<SphereSet> space_;
  bool has_climbed_ = false;  // whether a foot has needed a support that is well above the floor
};

/// The fit makes the soles differ in depth so that both reach one floor, which they need not here.
void even_soles(Ragdoll& human) {
  const auto sole = [&](int foot) {
    return std::ranges::find(human.shapes, foot, &Shape::body)->position.z();
  };
  const double half = (sole(humanoid::kLeftFoot) - sole(humanoid::kRightFoot)) / 2;
  for (const auto& [foot, lift] :
       {std::pair(humanoid::kLeftFoot, -half), {humanoid::kRightFoot, half}}) {
    human.bodies[foot].com.z() += lift;
    for (Shape& shape : human.shapes) {
      shape.position.z() += shape.body == foot ? lift : 0;
    }
  }
}

}  // namespace
}  // namespace supports

bool has_slopes(const Scene& scene) {
  return std::ranges::any_of(scene.obstacles, [](const Obstacle& obstacle) {
    return (obstacle.shape.rotation * Vector::UnitZ()).z() <= std::cos(kDegree);
  });
}

std::pair<Ragdoll, Trajectory> with_level_soles(Ragdoll human, const Trajectory& motion,
                                                const Scene& scene) {
  using namespace supports;
  even_soles(human);
  const SampledMotion samples(human, motion, kRate);
  std::array<std::vector<double>, 4> tilts;  // about X and Y, of the left foot and of the right
  for (const StaticContact& contact : find_static_contacts(samples)) {
    const Vector normal = scene.footing(contact.place() + Vector(0, 0, 0.05), 0).normal;
    // The heel rises late in a stance.
    const Pose& pose = samples.pose((2 * contact.first + contact.end) / 3);
    const Vector tilt = to_rotation_vector(
        rotation_between(Vector::UnitZ(), pose[contact.body].rotation.conjugate() * normal));
    for (int axis = 0; axis < 2 && contact.part == kFoot && tilt.norm() < kMaxFlatTilt; ++axis) {
      tilts[axis + (contact.body == humanoid::kLeftFoot ? 0 : 2)].push_back(tilt[axis]);
    }
  }
  const auto median = [&](int i) { return tilts[i].empty() ? 0 : quantile(tilts[i], 0.5); };
  const Rotation left = from_rotation_vector({median(0), median(1), 0});
  const Rotation right = from_rotation_vector({median(2), median(3), 0});
  Trajectory levelled(motion.bodies(), motion.frame_time());
  for (int key = 0; key < motion.keys(); ++key) {
    std::vector<Rotation> local = motion.rotations(key);
    local[humanoid::kLeftFoot] *= left;
    local[humanoid::kRightFoot] *= right;
    levelled.add_key(motion.root(key), local);
  }
  return {std::move(human), std::move(levelled)};
}

std::vector<std::string> describe(const InferredScene& inferred, int max_count,
                                  const std::string& path) {
  std::vector<std::string> warnings;
  if (!inferred.unsupported.empty()) {
    const auto& [start, end, reason] = inferred.unsupported[0];
    const auto later = std::ssize(inferred.unsupported) - 1;
    warnings.push_back(fmt::format(
        "{}: nothing can hold the body up from {:.1f} to {:.1f} s{}: {}; cut that out with "
        "clip.first_row and clip.last_row, or add shapes to the job",
        path, start, end, later > 0 ? fmt::format(", and in {}", counted(later, "later span")) : "",
        reason));
  }
  if (!inferred.supports.empty() && std::ssize(inferred.supports) == max_count) {
    warnings.push_back(
        fmt::format("{}: its scene has reached the limit of {} shapes, so later supports may be "
                    "missing; cut it "
                    "with clip.first_row and clip.last_row",
                    path, kernel::kMaxObstacles));
  }
  return warnings;
}

std::tuple<Ragdoll, Trajectory, InferredScene> infer_scene(Ragdoll human, Trajectory motion,
                                                           const Scene& known, int max_count,
                                                           bool may_lift) {
  using namespace supports;
  InferredScene inferred;
  if (motion.duration() < kMinUnsupportedTime) {
    return {std::move(human), std::move(motion), inferred};
  }
  std::optional<Explanation> explanation(std::in_place, human, motion, known, kOnAnyFloor);
  const auto explain_uneven = [&] {
    const double lift = may_lift ? -explanation->floor() : 0;
    motion.translate(Vector(0, 0, lift));
    inferred.lift += lift;
    explanation.emplace(human, motion, known, kOnUnevenGround);
  };
  const auto take_supports = [&] {
    inferred.supports.clear();
    inferred.reasons.clear();
    for (Support& support : explanation->supports(max_count)) {
      inferred.supports.push_back({support.box});
      inferred.reasons.push_back(std::move(support.reason));
    }
  };
  if (explanation->leaves_the_floor()) {
    even_soles(human);
    explanation.emplace(human, motion, known, kOnAnyFloor);
    explain_uneven();
  }
  take_supports();
  if (explanation->leaves_the_floor() && has_slopes({inferred.supports})) {
    std::tie(human, motion) = with_level_soles(std::move(human), motion, {inferred.supports});
    explanation.emplace(human, motion, known, kOnUnevenGround);
    explain_uneven();
    take_supports();
  }
  inferred.unsupported = explanation->unsupported();
  return {std::move(human), std::move(motion), std::move(inferred)};
}

}  // namespace tumble
