#include "host/skeleton/anatomy.h"

#include <algorithm>
#include <cmath>

#include "host/core/error.h"
#include "host/motion/smpl.h"
#include "host/skeleton/bone_map.h"
#include "host/skeleton/sides.h"

namespace tumble::humanoid {
namespace {

/// The public libraries' humans score under 25, of which 6 is for having no telling names, and
/// their animals over 30. An odd or cartoon human may lie among the animals, and is taken if it
/// stands upright with no tail, and the more readily if its names agree.
constexpr double kSureMisfit = 26;
constexpr double kUprightMisfit = 45;
constexpr double kMaxMisfit = 80;

// Heights of the trunk's joints, from 0 between the hips to 1 between the shoulders.
constexpr double kAbdomenHeight = 0.24;
constexpr double kChestHeight = 0.58;
constexpr double kNeckHeight = 1.14;
constexpr double kSkullHeight = 1.32;
constexpr double kStraightShare = 0.98;  // a trunk's height, over the length of its curved spine

class AnatomyFinder {
 public:
  AnatomyFinder(const BoneTree& tree, FourLimbs limbs) : tree_(tree), limbs_(limbs) {
    anatomy_.leg_length = limbs.legs.length;
    const int fork = tree.common_ancestor(limbs.legs.hub, limbs.arms.hub);
    for (int b = limbs.arms.hub; b != fork; b = tree.parent(b)) {
      spine_.insert(spine_.begin(), b);
    }
  }

  /// The reason why the skeleton is not a human's, or null if it is one.
  const char* objection() const {
    const double vouched = limbs_.legs.named && limbs_.arms.named ? kMaxMisfit : kUprightMisfit;
    if (!(limbs_.misfit <= (has_tail() || stands_on_all_fours() ? kSureMisfit : vouched))) {
      return "its limbs are not in human proportions";
    }
    return has_tail() && stands_on_all_fours() ? "it has a tail, and goes on all fours" : nullptr;
  }

  /// `head` is the bone that the user chose for the head, or −1. With no `motion`, the limbs are
  /// known to be in order.
  Guess<std::optional<Anatomy>> find(const std::vector<Pose>& motion, int head) {
    if (!place_head() && head < 0) {
      return {std::nullopt, "it has two legs and two arms, but no head"};
    }
    if (PartSource& part = anatomy_.parts[kHead]; head >= 0) {
      part = {head, part.driver >= 0 && tree_.is_under(part.driver, head) ? part.driver : head};
    }
    place_trunk();
    Guess<std::optional<Anatomy>> found{std::nullopt, "the job names its bones"};
    if (!motion.empty()) {
      const Guess<FourLimbs> sided = put_left_first(limbs_, {toe(0), toe(1)}, tree_, motion);
      limbs_ = sided.value;
      found = {std::nullopt, sided.reason, sided.doubtful};
    }
    if (limbs_.legs.defies_names || limbs_.arms.defies_names) {
      found = {std::nullopt,
               fmt::format("the bones that are named as its {} are too far from human proportions, "
                           "so others are used",
                           limbs_.legs.defies_names ? "legs" : "arms"),
               true};
    }
    for (const Limb& limb : kLimbs) {
      place_limb(limb);
    }
    found.value = anatomy_;
    return found;
  }

 private:
  template <class Measure>
  auto mean(const Measure& measure) const {
    auto sum = measure(tree_.poses()[0]);
    for (std::size_t i = 1; i < tree_.poses().size(); ++i) {
      sum += measure(tree_.poses()[i]);
    }
    return decltype(sum)(sum / static_cast<double>(tree_.poses().size()));
  }

  Vector hips(const Pose& pose) const { return pair_centre(pose, limbs_.legs, 0); }
  Vector trunk(const Pose& pose) const { return pair_centre(pose, limbs_.arms, 0) - hips(pose); }

  /// The distance along the bones from between the hips, which no pose changes.
  double way_to(int bone) const {
    double way = 0;
    for (; bone > spine_[0]; bone = tree_.parent(bone)) {
      way += tree_.length(bone);
    }
    return way + (tree_.poses()[0][bone].position - hips(tree_.poses()[0])).norm();
  }

  /// Most collar bones start level with the shoulders. Where they start deep in the chest, the
  /// `skull` is the better guide.
  double measure_trunk(int skull) const {
    const int hub = limbs_.arms.hub;
    Vector collar = Vector::Zero();
    for (const int child : tree_.children(hub)) {
      collar += leads_to_a_limb(child) ? tree_.mean_in(hub, child) : Vector::Zero();
    }
    // A 3ds Max Biped hangs them from its neck.
    const bool hangs =
        angle_between(collar, tree_.mean_in(hub, tree_.parent(hub))) < 60 * kDegree &&
        tree_.length(hub) > 1e-3 * anatomy_.leg_length;
    return std::max(kStraightShare * (way_to(hub) + (hangs ? -0.5 : 0.5) * collar.norm()),
                    skull < 0 ? 0 : way_to(skull) / kSkullHeight);
  }

  /// A game rig's rest pose may be any frame of a take, so its heights come from lengths alone.
  double height(int bone) const {
    if (anatomy_.trunk_length) {
      return way_to(bone) / *anatomy_.trunk_length;
    }
    return mean([&](const Pose& pose) -> double {
      return (pose[bone].position - hips(pose)).dot(trunk(pose)) /
             std::max(trunk(pose).squaredNorm(), 1e-6 * std::pow(anatomy_.leg_length, 2));
    });
  }

  /// As `height`, but a distance above the shoulders, so that bowing does not change it.
  double rise(int bone) const {
    const double level = height(bone);
    return level < 1 || anatomy_.trunk_length
               ? level
               : 1 + mean([&](const Pose& pose) -> double {
                   return (pose[bone].position - hips(pose) - trunk(pose)).norm() /
                          std::max(trunk(pose).norm(), 1e-3 * anatomy_.leg_length);
                 });
  }

  bool leads_to_a_limb(int bone) const {
    return std::ranges::any_of(std::array{limbs_.legs, limbs_.arms}, [&](const LimbPair& pair) {
      return tree_.is_under(pair.joints[0][0], bone) || tree_.is_under(pair.joints[1][0], bone);
    });
  }

  /// A 3ds Max Biped hangs its legs from the first spine bone, and its tail from the one before.
  bool has_tail() const {
    const int hub = limbs_.legs.hub;
    const bool is_near = tree_.parent(hub) >= 0 && tree_.length(hub) < 0.5 * anatomy_.leg_length;
    return has_tail_at(hub) || (is_near && has_tail_at(tree_.parent(hub)));
  }

  bool has_tail_at(int bone) const {
    return std::ranges::any_of(tree_.children(bone), [&](int child) {
      return !leads_to_a_limb(child) && tree_.main_path(child).size() > 3 &&
             tree_.reach(child) > 0.4 * anatomy_.leg_length;
    });
  }

  bool stands_on_all_fours() const {
    return std::ranges::none_of(tree_.poses(), [&](const Pose& pose) {
      return angle_between(trunk(pose), hips(pose) - pair_centre(pose, limbs_.legs, 2)) <
             40 * kDegree;
    });
  }

  /// The bones from the spine to the first that is named as the head, if there is one.
  std::vector<int> named_head_branch() const {
    for (int head = spine_[0]; head < tree_.size(); ++head) {
      std::vector<int> path;
      int b = head;
      for (; b > spine_[0] && !leads_to_a_limb(b); b = tree_.parent(b)) {
        path.insert(path.begin(), b);
      }
      if (!path.empty() && std::ranges::count(spine_, b) > 0 && !tree_.is_control(head) &&
          tree_.is_named(head, {"head"})) {
        return path;
      }
    }
    return {};
  }

  /// The branch off the spine that rises highest.
  std::vector<int> highest_branch() const {
    std::vector<int> path;
    double highest = 1;
    for (const int bone : spine_) {
      for (const int child : tree_.children(bone)) {
        if (leads_to_a_limb(child) || tree_.bone(child).end_site) {
          continue;
        }
        for (const int b : tree_.main_path(child)) {
          if (const double level = height(b); level > highest) {
            highest = level;
            path = tree_.main_path(child);
          }
        }
      }
    }
    std::erase_if(path, [&](int b) { return tree_.bone(b).end_site; });
    return path;
  }

  bool place_head() {
    const bool is_game_rig = tree_.is_game_rig() && !spine_.empty();
    const std::vector<int> named = is_game_rig ? named_head_branch() : std::vector<int>();
    std::vector<int> path = named.empty() ? highest_branch() : named;
    if (is_game_rig) {
      anatomy_.trunk_length = measure_trunk(named.empty() ? -1 : named.back());
    }
    if (path.empty()) {
      return false;
    }
    const int skull = *std::ranges::min_element(path, {}, [&](int b) {
      return std::abs(rise(b) - kSkullHeight) - (tree_.is_named(b, {"head"}) ? 0.1 : 0);
    });
    std::erase_if(path, [&](int b) { return b > skull; });
    const int neck = *std::ranges::min_element(path, {}, [&](int b) {
      return std::abs(rise(b) - kNeckHeight) + (is_game_rig && b == skull ? 0.08 : 0);
    });
    anatomy_.parts[kHead] = {neck, last_at_place(skull)};
    return true;
  }

  /// A trunk joint that no bone is near goes at its usual height, fixed to the bone below.
  PartSource trunk_part(int origin, double typical_height) const {
    if (origin >= 0) {
      return {origin, origin};
    }
    int driver = limbs_.legs.hub;
    for (const int bone : spine_) {
      driver = height(bone) < typical_height ? bone : driver;
    }
    return {-1, driver, mean([&](const Pose& pose) -> Vector {
              return pose[driver].rotation.conjugate() *
                     (hips(pose) + trunk(pose) * typical_height - pose[driver].position);
            })};
  }

  void place_trunk() {
    std::vector<std::pair<int, double>> choices{{-1, 0}};
    for (const int bone : spine_) {
      choices.emplace_back(bone, height(bone));
    }
    constexpr double kNoBone = 0.4;  // the height error charged for a joint with no bone
    double best_cost = HUGE_VAL;
    std::pair<int, int> best;
    for (const auto& [abdomen, low] : choices) {
      for (const auto& [chest, high] : choices) {
        const double from = abdomen < 0 ? kAbdomenHeight : low;
        const double to = chest < 0 ? kChestHeight : high;
        const double cost = std::pow(abdomen < 0 ? kNoBone : low - kAbdomenHeight, 2) +
                            std::pow(chest < 0 ? kNoBone : high - kChestHeight, 2);
        if (to > from + 0.1 && (chest < 0 || chest > abdomen) && cost < best_cost - 1e-6) {
          best_cost = cost;
          best = {abdomen, chest};
        }
      }
    }
    anatomy_.parts[kPelvis] = {limbs_.legs.hub, limbs_.legs.hub};
    anatomy_.parts[kAbdomen] = trunk_part(best.first, kAbdomenHeight);
    anatomy_.parts[kChest] = trunk_part(best.second, kChestHeight);
    // The chest rotates with the highest spine bone below the neck.
    for (const auto& [bone, level] : choices) {
      if (best.second >= 0 && bone > best.second && level < 0.95) {
        anatomy_.parts[kChest].driver = bone;
      }
    }
  }

  Toe toe(int side) const {
    const int ankle = limbs_.legs.joints[side][2];
    return {last_at_place(ankle), tip(ankle, true)};
  }

  /// The last of the bones that share this one's position. Some skeletons split a joint that way.
  int last_at_place(int bone) const {
    while (!tree_.children(bone).empty()) {
      const std::vector<int>& children = tree_.children(bone);
      const int next = children[0];
      const bool has_rival =
          children.size() > 1 &&
          tree_.length(children[1]) + tree_.reach(children[1]) > 0.9 * tree_.reach(bone);
      if (tree_.bone(next).end_site || has_rival ||
          tree_.length(next) > 1e-3 * anatomy_.leg_length) {
        break;
      }
      bone = next;
    }
    return bone;
  }

  Vector tip(int end, bool is_leg) const {
    const int driver = last_at_place(end);
    for (const int bone : tree_.main_path(driver)) {
      if (tree_.distance(bone, end) > (is_leg ? 0.09 : 0.04) * anatomy_.leg_length) {
        return tree_.mean_in(driver, bone);
      }
    }
    return Vector::Zero();
  }

  void place_limb(const Limb& limb) {
    const auto& joints = (limb.is_leg ? limbs_.legs : limbs_.arms).joints[limb.side > 0 ? 0 : 1];
    for (int i = 0; i < 3; ++i) {
      anatomy_.parts[limb.upper + i] = {joints[i], last_at_place(joints[i])};
    }
    anatomy_.parts[limb.end()].tip = tip(joints[2], limb.is_leg);
  }

  const BoneTree& tree_;
  FourLimbs limbs_;
  std::vector<int> spine_;  // upward, from above the pelvis to the bone where the arms branch
  Anatomy anatomy_;
};

}  // namespace

Pose Anatomy::landmarks(const Pose& bones) const {
  Pose pose(kPartCount);
  for (int b = 0; b < kPartCount; ++b) {
    const Placement& driver = bones[parts[b].driver];
    pose[b].rotation = driver.rotation;
    pose[b].position = parts[b].origin >= 0
                           ? bones[parts[b].origin].position
                           : Vector(driver.position + driver.rotation * parts[b].offset);
  }
  return pose;
}

Guess<std::optional<Anatomy>> find_anatomy(const BoneTree& tree, const std::vector<Pose>& motion,
                                           const std::map<std::string, std::string>& chosen,
                                           bool insist) {
  BoneMap map = resolve_bone_map(tree, chosen);
  insist = insist || !chosen.empty();
  Guess<std::optional<Anatomy>> found{std::nullopt, "it does not have two legs and two arms"};
  if (const std::optional<FourLimbs> limbs = find_limbs(tree)) {
    AnatomyFinder finder(tree, *limbs);
    const char* objection = insist ? nullptr : finder.objection();
    found = objection != nullptr ? decltype(found){std::nullopt, objection}
                                 : finder.find(motion, map[kHead]);
  }
  if (names_a_limb(map)) {
    for (int b = kLeftUpperArm; found.value && b < kPartCount; ++b) {
      map[b] = map[b] < 0 ? found.value->parts[b].origin : map[b];
    }
    found = AnatomyFinder(tree, limbs_of(tree, map)).find({}, map[kHead]);
  }
  if (insist && !found.value) {
    throw InputError(
        "{}: the skeleton cannot be a humanoid, since {}; name its bones in clip.bones, or set "
        "clip.rig to general",
        tree.path(), found.reason);
  }
  for (int b = kPelvis; b < kHead; ++b) {
    if (map[b] >= 0) {
      found.value->parts[b] = {map[b], map[b]};
    }
  }
  return found;
}

Guess<std::optional<Anatomy>> smpl_anatomy(const BoneTree& tree) {
  using namespace smpl;
  const BoneMap map{-1,
                    -1,
                    -1,
                    kNeck,
                    kLeftShoulder,
                    kLeftElbow,
                    kLeftWrist,
                    kRightShoulder,
                    kRightElbow,
                    kRightWrist,
                    kLeftHip,
                    kLeftKnee,
                    kLeftAnkle,
                    kRightHip,
                    kRightKnee,
                    kRightAnkle};
  return {AnatomyFinder(tree, limbs_of(tree, map)).find({}, kNeck).value,
          "the format is a person's"};
}

bool is_rest_like(const Pose& parts) {
  const Vector down = hip_centre(parts) - shoulder_centre(parts);
  return std::ranges::all_of(kLimbs, [&](const Limb& limb) {
    const Vector upper = parts[limb.lower()].position - parts[limb.upper].position;
    const Vector lower = parts[limb.end()].position - parts[limb.lower()].position;
    const double from_down = angle_between(upper, down);
    return angle_between(upper, lower) < 35 * kDegree &&
           (limb.is_leg ? from_down < 30 * kDegree
                        : from_down > 25 * kDegree && from_down < 115 * kDegree);
  });
}

}  // namespace tumble::humanoid
