#include "host/fit/retarget.h"

#include <Eigen/LU>
#include <cmath>

namespace tumble::humanoid {
namespace {

// RotationFit's regularization, in squared leg lengths. More keeps a body nearer its bone's
// rotation.
constexpr double kAbdomenRegularization = 0.003, kChestRegularization = 0.04;
constexpr double kArmRegularization = 0.015, kLegRegularization = 0.04;
constexpr double kAnkleWeight = 4;  // beside the knee's 1, since feet must not slide

/// The small rotation about a pivot that best brings some points onto their targets.
class RotationFit {
 public:
  /// `regularization` is a squared length. Points within that length of an axis barely affect it.
  explicit RotationFit(double regularization) : stiffness_(Matrix::Identity() * regularization) {}

  /// `point` and `target` are relative to the pivot.
  void add(const Vector& point, const Vector& target, double weight = 1) {
    stiffness_ += weight * (point.squaredNorm() * Matrix::Identity() - point * point.transpose());
    pull_ += weight * point.cross(target);
  }

  Rotation rotation() const { return from_rotation_vector(stiffness_.inverse() * pull_); }

 private:
  Matrix stiffness_;
  Vector pull_ = Vector::Zero();
};

class KeyFitter {
 public:
  KeyFitter(const Pose& source, const BodyFrames& frames,
            const std::array<Vector, kPartCount>& anchors, double leg_length)
      : source_(source), anchors_(anchors), area_(leg_length * leg_length), pose_(source) {
    for (int b = 0; b < kPartCount; ++b) {
      pose_[b].rotation = source[b].rotation * frames[b];
    }
  }

  std::vector<Rotation> fit() {
    aim_trunk(kAbdomen, {kChest}, kAbdomenRegularization);
    aim_trunk(kChest, {kHead, kLeftUpperArm, kRightUpperArm}, kChestRegularization);
    for (const Limb& limb : kLimbs) {
      fit_limb(limb);
    }
    std::vector<Rotation> local;
    for (const Placement& body : in_parent_frames(pose_, [](int b) { return kParents[b]; })) {
      local.push_back(body.rotation.normalized());
    }
    return local;
  }

 private:
  void attach(int b) {
    const Placement& parent = pose_[kParents[b]];
    pose_[b].position = parent.position + parent.rotation * anchors_[b];
  }

  /// The spine has more joints than the ragdoll, so each body leans to make up for the others.
  void aim_trunk(int b, std::initializer_list<int> children, double regularization) {
    attach(b);
    RotationFit aim(regularization * area_);
    for (const int child : children) {
      aim.add(pose_[b].rotation * anchors_[child], source_[child].position - pose_[b].position);
    }
    pose_[b].rotation = aim.rotation() * pose_[b].rotation;
  }

  void fit_limb(const Limb& limb) {
    const Vector& middle = source_[limb.lower()].position;
    const Vector& end = source_[limb.end()].position;
    const Vector upper = (middle - source_[limb.upper].position).normalized();
    const Vector lower = (end - middle).normalized();
    Rotation& rotation = pose_[limb.upper].rotation;
    rotation = rotation_between(rotation * limb.direction(), upper) * rotation;

    // Twist the upper body until its hinge's plane holds the end joint. A limb that is nearly
    // straight, or is bent backward, has no plane to trust, and keeps its bone's own twist.
    const Vector normal = upper.cross(lower);
    const Vector axis = rotation * limb.hinge_axis();
    const double twist = std::atan2(axis.cross(normal).dot(upper), axis.dot(normal));
    const double trust =
        ramp(normal.norm(), 0.15, 0.6) * (1 - ramp(std::abs(twist), 100 * kDegree, 170 * kDegree));
    rotation = from_rotation_vector(upper * (twist * trust)) * rotation;
    const double angle = std::atan2(normal.dot(rotation * limb.hinge_axis()), upper.dot(lower));
    const Rotation bend = from_rotation_vector(limb.hinge_axis() * angle);

    // The ragdoll's hip or shoulder is not quite at the skeleton's, so aim the limb from there.
    attach(limb.upper);
    const Vector& pivot = pose_[limb.upper].position;
    RotationFit aim((limb.is_leg ? kLegRegularization : kArmRegularization) * area_);
    aim.add(rotation * anchors_[limb.lower()], middle - pivot);
    aim.add(rotation * (anchors_[limb.lower()] + bend * anchors_[limb.end()]), end - pivot,
            limb.is_leg ? kAnkleWeight : 1);
    rotation = aim.rotation() * rotation;
    pose_[limb.lower()].rotation = rotation * bend;
  }

  const Pose& source_;
  const std::array<Vector, kPartCount>& anchors_;
  double area_;
  Pose pose_;
};

}  // namespace

std::array<Vector, kPartCount> mean_anchors(const Landmarks& landmarks, const BodyFrames& frames) {
  std::array<Vector, kPartCount> anchors;
  std::array<double, kPartCount> lengths{};
  anchors.fill(Vector::Zero());
  const double share = 1 / static_cast<double>(landmarks.keys.size());
  for (const Pose& pose : landmarks.keys) {
    for (int b = 1; b < kPartCount; ++b) {
      const int p = kParents[b];
      const Vector arm = pose[b].position - pose[p].position;
      anchors[b] += (pose[p].rotation * frames[p]).conjugate() * arm * share;
      lengths[b] += arm.norm() * share;
    }
  }
  for (const Limb& limb : kLimbs) {
    for (const int b : {limb.lower(), limb.end()}) {
      anchors[b] = limb.direction() * lengths[b];
    }
  }
  return anchors;
}

Trajectory retarget(const Landmarks& landmarks, const BodyFrames& frames,
                    const std::array<Vector, kPartCount>& anchors) {
  Trajectory motion(kPartCount, landmarks.frame_time);
  for (const Pose& key : landmarks.keys) {
    motion.add_key(key[kPelvis].position,
                   KeyFitter(key, frames, anchors, landmarks.leg_length).fit());
  }
  return motion;
}

}  // namespace tumble::humanoid
