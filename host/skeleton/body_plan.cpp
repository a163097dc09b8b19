#include "host/skeleton/body_plan.h"

#include <algorithm>
#include <cmath>

#include "kernels/data/topology.h"

namespace tumble::general {
namespace {

// These thresholds are fractions of the span.
constexpr double kSubstantial = 0.018;  // a bone this long is a body
constexpr double kRun = 0.05;           // as is a run of shorter ones this long
constexpr double kSmallBranch = 0.11;   // fingers, toes and a face, where they fan out, are merged

/// A last bone under this share of the one before has no length. Blender cannot keep a zero, and
/// gives it a tenth of the file's unit.
constexpr double kStub = 0.03;

class Planner {
 public:
  explicit Planner(const BoneTree& tree)
      : tree_(tree), count_(tree.size()), children_(count_), segment_(count_), reach_(count_) {
    plan_.tip.assign(count_, Vector::Zero());
    find_bare_bones();
    find_root();
    measure();
  }

  BodyPlan plan() {
    for (double coarseness = 1; !assign(coarseness * plan_.span); coarseness *= 1.15) {
    }
    return plan_;
  }

 private:
  void find_bare_bones() {
    is_bare_.assign(count_, !tree_.skin().empty());
    for (const SkinPoint& point : tree_.skin()) {
      for (int b = point.bone; b >= 0 && is_bare_[b]; b = tree_.parent(b)) {
        is_bare_[b] = false;
      }
    }
  }

  /// Whether a bone wanders relative to its parent, and so is not really joined to it.
  bool is_loose(int b, double scale) const {
    const int p = tree_.parent(b);
    if (p < 0 || tree_.is_control(b) || tree_.is_control(p) || tree_.is_named(b, {"footsteps"})) {
      return true;
    }
    const Vector usual = tree_.mean_in(p, b);
    return std::ranges::any_of(tree_.poses(), [&](const Pose& pose) {
      return (pose[p].rotation.conjugate() * (pose[b].position - pose[p].position) - usual).norm() >
             0.1 * scale;
    });
  }

  /// Finds the root of the connected part with the greatest bone length, skipping dummy roots.
  void find_root() {
    std::vector<double> total(count_);
    double rigid = 0;
    for (int b = 0; b < count_; ++b) {
      rigid += tree_.has_position_channels(b) && tree_.reach(b) < tree_.length(b) / 2
                   ? 0
                   : tree_.length(b);
    }
    const double scale = std::min(rigid, 2 * tree_.reach(0) + rigid / 4);
    for (int b = count_ - 1; b >= 0; --b) {
      if (!is_loose(b, scale)) {
        total[tree_.parent(b)] += total[b] + tree_.length(b);
        children_[tree_.parent(b)].insert(children_[tree_.parent(b)].begin(), b);
      } else if (!tree_.is_control(b) && (root_ < 0 || total[b] >= total[root_])) {
        root_ = b;
      }
    }
    // Hips that stand on a root at the floor have position channels of their own.
    while (children_[root_].size() == 1) {
      const int child = children_[root_][0];
      const bool is_dummy = tree_.length(child) < 1e-3 * total[root_] ||
                            (tree_.has_position_channels(child) && children_[child].size() > 1);
      if (!is_dummy || tree_.bone(child).end_site) {
        break;
      }
      root_ = child;
    }
  }

  /// A chain's last bone is cut if it is far longer than the one before, as exporters' markers are.
  /// One with no length, whose End Site says nothing, is given some.
  void find_tip(int leaf) {
    const int p = tree_.parent(leaf);
    if (leaf == root_ || p == root_ || !tree_.children(leaf).empty()) {
      return;
    }
    const bool is_empty = tree_.length(leaf) <= kStub * tree_.length(p);
    const int last = is_empty ? p : leaf;
    const int from = tree_.parent(last);
    const double longest = from == root_ ? HUGE_VAL : (is_empty ? 1.5 : 3) * tree_.length(from);
    if (longest > 0 && tree_.length(last) > longest) {
      plan_.tip[leaf] = tree_.mean_in(leaf, from) * (1 - longest / tree_.length(last));
      plan_.tip[last] = tree_.mean_in(last, from) * (1 - longest / tree_.length(last));
    } else if (is_empty && !tree_.is_named(p, {"nub", "end"})) {
      plan_.tip[leaf] = -0.5 * tree_.mean_in(leaf, from);
    }
  }

  void measure() {
    for (int b = count_ - 1; b >= root_; --b) {
      if (!tree_.is_under(b, root_) || tree_.is_control(b)) {
        continue;
      }
      find_tip(b);
      for (const int child : children_[b]) {
        const double length = (tree_.mean_in(b, child, plan_.tip[child]) - plan_.tip[b]).norm();
        plan_.span = std::max(plan_.span, reach_[b] + length + reach_[child]);
        reach_[b] = std::max(reach_[b], length + reach_[child]);
        segment_[b] = std::max(segment_[b], length);
      }
    }
  }

  bool is_twig(int b, double span) const {
    return children_[tree_.parent(b)].size() >= 3 &&
           tree_.length(b) + reach_[b] < kSmallBranch * span;
  }

  /// Assigns bones to bodies at this scale, and returns whether the body limit is met.
  bool assign(double span) {
    plan_.bones = {root_};
    plan_.body_of.assign(count_, -1);
    plan_.body_of[root_] = 0;
    std::vector<bool> in_twig(count_);
    for (int b = root_; b < count_; ++b) {
      for (const int child : plan_.body_of[b] < 0 ? std::vector<int>() : children_[b]) {
        plan_.body_of[child] = plan_.body_of[b];
        in_twig[child] = in_twig[b] || is_twig(child, span);
      }
      if (b == root_ || plan_.body_of[b] < 0 || in_twig[b] || !tree_.has_rotation_channels(b) ||
          is_bare_[b]) {
        continue;
      }
      const double from_body = tree_.distance(b, plan_.bones[plan_.body_of[b]]);
      if (segment_[b] > kSubstantial * span || std::min(from_body, reach_[b]) > kRun * span) {
        plan_.body_of[b] = static_cast<int>(plan_.bones.size());
        plan_.bones.push_back(b);
        for (const int child : children_[b]) {
          plan_.body_of[child] = plan_.body_of[b];
        }
      }
    }
    return plan_.bones.size() <= kernel::kMaxBodies;
  }

  const BoneTree& tree_;
  int count_;
  std::vector<std::vector<int>> children_;  // without loose bones
  std::vector<double> segment_;             // the distance to the furthest child
  std::vector<double> reach_;
  std::vector<bool> is_bare_;  // whether there is a skin, but none on the bone or below it
  int root_ = -1;
  BodyPlan plan_;
};

}  // namespace

BodyPlan plan_bodies(const BoneTree& tree) { return Planner(tree).plan(); }

Guess<Axis> guess_up(const std::vector<Pose>& poses, const BodyPlan& plan) {
  Guess<Axis> best{{}, "it is the usual one, and no other has a floor at zero"};
  double best_score = 0;
  for (const Axis axis : {Axis{1, 1}, Axis{2, 1}}) {
    double standing = 0;
    for (const Pose& pose : poses) {
      const auto height = [&](int b) { return pose[b].position.dot(direction(axis)) / plan.span; };
      double lowest = HUGE_VAL;
      for (int b = 0; b < std::ssize(pose); ++b) {
        lowest = plan.body_of[b] < 0 ? lowest : std::min(lowest, height(b));
      }
      standing += std::abs(lowest) < 0.07 && height(plan.bones[0]) > 0.1 ? 1 : 0;
    }
    const double share = standing / static_cast<double>(poses.size());
    if (share > 0.5 && share > best_score + 0.3) {
      best = {axis, "the lowest joint stays near zero on it, with the root above"};
      best_score = share;
    }
  }
  return best;
}

}  // namespace tumble::general
