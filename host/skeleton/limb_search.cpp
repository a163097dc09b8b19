#include "host/skeleton/limb_search.h"

#include <algorithm>
#include <cmath>

namespace tumble::humanoid {
namespace {

constexpr int kMaxBranches = 6;     // of a bone's children, that may be limbs
constexpr int kMaxCandidates = 16;  // pairs of branches, longest first
constexpr int kDeepestJoint = 14;   // bones from the hub to a wrist or an ankle

/// Three bones with a limb's names are its joints, unless others fit this much better.
constexpr double kNamesWorth = 60;

/// Two branches of one bone, each followed to its furthest tip.
struct Branches {
  int hub;
  std::array<std::vector<int>, 2> path;
  double reach;
};

struct Expected {
  double mean, spread;

  double misfit(double value) const { return std::pow((value - mean) / spread, 2); }
};

/// Lengths are in leg lengths.
struct LimbProportions {
  Expected log_upper_to_lower, length, half_width, beyond_end;
};

constexpr LimbProportions kLeg{{0, 0.13}, {1, 1}, {0.115, 0.045}, {0.23, 0.11}};
constexpr LimbProportions kArm{{0.13, 0.18}, {0.62, 0.08}, {0.21, 0.05}, {0.16, 0.12}};
constexpr Expected kTrunk{0.57, 0.1};  // from between the hips to between the shoulders

std::vector<Branches> list_branches(const BoneTree& tree) {
  std::vector<Branches> found;
  for (int hub = 0; hub < tree.size(); ++hub) {
    const std::vector<int>& children = tree.children(hub);
    const int count = std::min(static_cast<int>(children.size()), kMaxBranches);
    for (int i = 0; i < count; ++i) {
      for (int j = i + 1; j < count; ++j) {
        Branches pair{hub,
                      {tree.main_path(children[i]), tree.main_path(children[j])},
                      tree.length(children[j]) + tree.reach(children[j])};
        if (pair.path[0].size() >= 3 && pair.path[1].size() >= 3 && pair.reach > 0) {
          found.push_back(std::move(pair));
        }
      }
    }
  }
  std::ranges::stable_sort(found, std::greater(), &Branches::reach);
  found.resize(std::min<std::size_t>(found.size(), kMaxCandidates));
  return found;
}

/// `joint` counts from the hip or shoulder.
bool name_agrees(const BoneTree& tree, int bone, bool is_leg, int joint) {
  if (tree.is_named(bone,
                    {"twist", "roll", "index", "middle", "handring", "pinky", "finger", "thumb"})) {
    return false;
  }
  switch (joint + (is_leg ? 0 : 3)) {
    case 0:
      return tree.is_named(bone, {"thigh", "upleg", "upperleg", "femur", "hip"});
    case 1:
      return tree.is_named(bone, {"knee", "shin", "calf", "tibia", "leg"});
    case 2:
      return tree.is_named(bone, {"foot", "ankle"});
    case 3:
      return tree.is_named(bone, {"arm", "shldr", "shoulder", "humerus"});
    case 4:
      return tree.is_named(bone, {"elbow", "forearm", "lowarm", "lowerarm", "loarm", "radius"});
    default:
      return tree.is_named(bone, {"hand", "wrist"});
  }
}

/// Scores each choice of three bones along a pair of branches as a limb's joints.
class JointSearch {
 public:
  JointSearch(const BoneTree& tree, const Branches& branches)
      : tree_(tree),
        branches_(branches),
        depth_(std::min({static_cast<int>(branches.path[0].size()),
                         static_cast<int>(branches.path[1].size()), kDeepestJoint})) {
    for (int i = 0; i < depth_; ++i) {
      half_width_[i] = tree.distance(bone(0, i), bone(1, i)) / 2;
      for (int j = i + 1; j < depth_; ++j) {
        measure_segment(i, j);
      }
      for (int assignment = 0; assignment < 6; ++assignment) {
        named_[i][assignment] = name_agrees(tree, bone(0, i), assignment < 3, assignment % 3);
      }
    }
  }

  /// The best choice: as arms if given the length of the `leg`, and otherwise as legs.
  LimbPair best(std::optional<double> leg) const {
    const int role = leg ? 3 : 0;
    LimbPair any{.misfit = HUGE_VAL};
    LimbPair named = any;
    for (int i = 0; i < depth_; ++i) {
      for (int j = i + 1; j < depth_; ++j) {
        for (int k = j + 1; k < depth_; ++k) {
          const LimbPair pair{
              .joints = {{{bone(0, i), bone(0, j), bone(0, k)},
                          {bone(1, i), bone(1, j), bone(1, k)}}},
              .hub = branches_.hub,
              .length = span_[i][j] + span_[j][k],
              .named = named_[i][role] && named_[j][role + 1] && named_[k][role + 2],
              .misfit = misfit({i, j, k}, leg)};
          any = pair.misfit < any.misfit ? pair : any;
          named = pair.named && pair.misfit < named.misfit ? pair : named;
        }
      }
    }
    any.defies_names = named.named;
    return named.misfit < any.misfit + kNamesWorth ? named : any;
  }

 private:
  int bone(int side, int depth) const { return branches_.path[side][depth]; }

  /// A segment is straight, though it may pass twist bones, and is alike on both sides.
  void measure_segment(int i, int j) {
    const double left = tree_.distance(bone(0, i), bone(0, j));
    const double right = tree_.distance(bone(1, i), bone(1, j));
    const double way = tree_.reach(bone(0, i)) - tree_.reach(bone(0, j)) + tree_.reach(bone(1, i)) -
                       tree_.reach(bone(1, j));
    // A segment also does not pass a fork, such as the one that fingers start from.
    double forks = 0;
    for (int k = i + 1; k < j; ++k) {
      forks += tree_.children(bone(0, k)).size() > 1 && tree_.length(bone(0, k)) > 0 ? 8 : 0;
    }
    span_[i][j] = (left + right) / 2;
    segment_misfit_[i][j] = std::min(left, right) > 1e-3 * branches_.reach
                                ? forks + Expected{0, 0.08}.misfit(std::log(left / right)) +
                                      Expected{1, 0.015}.misfit(way / (left + right))
                                : HUGE_VAL;
  }

  double misfit(const std::array<int, 3>& at, std::optional<double> leg) const {
    const auto [i, j, k] = at;
    double sum = segment_misfit_[i][j] + segment_misfit_[j][k];
    if (sum == HUGE_VAL) {
      return sum;
    }
    const LimbProportions& expected = leg ? kArm : kLeg;
    const double length = span_[i][j] + span_[j][k];
    const double unit = leg.value_or(length);
    // Takes the shorter side, since one hand may hold a prop.
    const double beyond = std::min(tree_.reach(bone(0, k)), tree_.reach(bone(1, k)));
    sum += expected.log_upper_to_lower.misfit(std::log(span_[i][j] / span_[j][k])) +
           expected.length.misfit(length / unit) +
           expected.half_width.misfit(half_width_[i] / unit) +
           expected.beyond_end.misfit(beyond / unit);
    for (int joint = 0; joint < 3; ++joint) {
      const int candidate = bone(0, at[joint]);
      sum += named_[at[joint]][joint + (leg ? 3 : 0)] ? 0 : 1;
      // Of several bones at one place, the first is the joint. An End Site is a last resort.
      sum += at[joint] > 0 && tree_.length(candidate) < 1e-3 * unit ? 0.1 : 0;
      sum += tree_.bone(candidate).end_site ? 3 : 0;
    }
    return sum;
  }

  const BoneTree& tree_;
  const Branches& branches_;
  int depth_;
  double half_width_[kDeepestJoint] = {};
  double span_[kDeepestJoint][kDeepestJoint] = {};
  double segment_misfit_[kDeepestJoint][kDeepestJoint] = {};
  bool named_[kDeepestJoint][6] = {};
};

/// Arms hang from a spine, which neither runs through a limb nor lies above the legs in the tree.
bool can_share_a_trunk(const BoneTree& tree, const Branches& legs, const Branches& arms) {
  return tree.common_ancestor(legs.hub, arms.hub) >= 0 && !tree.is_under(legs.hub, arms.hub) &&
         !tree.is_under(arms.hub, legs.path[0][0]) && !tree.is_under(arms.hub, legs.path[1][0]);
}

}  // namespace

Vector pair_centre(const Pose& pose, const LimbPair& pair, int joint) {
  return (pose[pair.joints[0][joint]].position + pose[pair.joints[1][joint]].position) / 2;
}

std::optional<FourLimbs> find_limbs(const BoneTree& tree) {
  const std::vector<Branches> branches = list_branches(tree);
  std::vector<JointSearch> searches;
  searches.reserve(branches.size());
  for (const Branches& pair : branches) {
    searches.emplace_back(tree, pair);
  }
  std::optional<FourLimbs> best;
  for (std::size_t l = 0; l < branches.size(); ++l) {
    const LimbPair legs = searches[l].best(std::nullopt);
    for (std::size_t a = 0; legs.misfit < HUGE_VAL && a < branches.size(); ++a) {
      if (!can_share_a_trunk(tree, branches[l], branches[a])) {
        continue;
      }
      const LimbPair arms = searches[a].best(legs.length);
      if (arms.misfit == HUGE_VAL) {
        continue;
      }
      double trunk = 0;
      for (const Pose& pose : tree.poses()) {
        trunk = std::max(trunk, (pair_centre(pose, arms, 0) - pair_centre(pose, legs, 0)).norm());
      }
      const double misfit = legs.misfit + arms.misfit + kTrunk.misfit(trunk / legs.length);
      if (!best || misfit < best->misfit) {
        best = {legs, arms, misfit};
      }
    }
  }
  return best;
}

}  // namespace tumble::humanoid
