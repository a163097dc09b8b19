#include "host/skeleton/sides.h"

#include <fmt/format.h>

namespace tumble::humanoid {
namespace {

// Evidence is a mean sine, and is positive if the first limb is the left.
constexpr double kWeakEvidence = 0.1;
constexpr double kPlainToes = 0.3;

Vector across(const Pose& pose, const LimbPair& pair) {
  return pose[pair.joints[0][0]].position - pose[pair.joints[1][0]].position;
}

int named_order(const BoneTree& tree, const LimbPair& pair) {
  return tree.named_side(pair.joints[0][0]) - tree.named_side(pair.joints[1][0]);
}

}  // namespace

Guess<FourLimbs> put_left_first(FourLimbs limbs, const std::array<Toe, 2>& toes,
                                const BoneTree& tree, const std::vector<Pose>& poses) {
  double by_knees = 0;
  double by_toes = 0;
  double arms_agree = 0;
  for (const Pose& pose : poses) {
    const Vector leftward = across(pose, limbs.legs).normalized();
    const double share = 0.5 / static_cast<double>(poses.size());
    for (int side = 0; side < 2; ++side) {
      const auto [hip, knee, ankle] = limbs.legs.joints[side];
      const Vector thigh = (pose[knee].position - pose[hip].position).normalized();
      const Vector shin = (pose[ankle].position - pose[knee].position).normalized();
      const Vector foot = (pose[toes[side].foot].rotation * toes[side].tip).normalized();
      by_knees += share * thigh.cross(shin).dot(leftward);
      by_toes += share * foot.cross(shin).dot(leftward);
    }
    arms_agree += across(pose, limbs.arms).dot(leftward);
  }
  const int by_names = named_order(tree, limbs.legs);
  const double by_pose = std::abs(by_toes) > kPlainToes ? by_toes : by_toes + by_knees;
  const bool has_pose = std::abs(by_pose) >= kWeakEvidence;
  const bool disagree = has_pose && by_pose * by_names < 0;
  const bool uses_names =
      by_names != 0 && (!has_pose || (disagree && std::abs(by_toes) <= kPlainToes));
  const bool swaps = (uses_names ? by_names : by_pose) < 0;
  if (swaps) {
    std::swap(limbs.legs.joints[0], limbs.legs.joints[1]);
  }
  if ((arms_agree < 0) != swaps) {
    std::swap(limbs.arms.joints[0], limbs.arms.joints[1]);
  }

  if (disagree) {
    return {limbs,
            uses_names ? "its names tell left from right, though its knees then bend the wrong way"
                       : "its bones' names have left and right swapped, by the way that its toes "
                         "point, so the toes are followed",
            true};
  }
  if (named_order(tree, limbs.arms) < 0) {
    return {limbs, "its arms' names have left and right swapped, by the sides that its legs are on",
            true};
  }
  if (!has_pose && !uses_names) {
    return {limbs, "neither its pose nor its names tell left from right", true};
  }
  return {limbs, fmt::format("it has a human's head and limbs; its {} tell left from right",
                             uses_names ? "names" : "knees and toes")};
}

}  // namespace tumble::humanoid
