#include "host/skeleton/body_frames.h"

#include <algorithm>
#include <cmath>

namespace tumble::humanoid {
namespace {

Vector segment(const Pose& pose, int body) {
  return (pose[body + 1].position - pose[body].position).normalized();
}

Vector hip_line(const Pose& pose) {
  return (pose[kLeftThigh].position - pose[kRightThigh].position).normalized();
}

Vector shoulder_line(const Pose& pose) {
  return (pose[kLeftUpperArm].position - pose[kRightUpperArm].position).normalized();
}

/// The mean, in a body's driver's frame, of a direction that each key gives in the world.
template <class Direction>
Vector mean_in(const Landmarks& landmarks, int body, const Direction& direction) {
  Vector sum = Vector::Zero();
  for (const Pose& pose : landmarks.keys) {
    sum += pose[body].rotation.conjugate() * Vector(direction(pose));
  }
  return sum / static_cast<double>(landmarks.keys.size());
}

/// Finds the trunk's frames from the most stretched keys, which are nearest to standing straight.
void find_trunk_in_motion(const Landmarks& landmarks, BodyFrames& frames) {
  const auto stretch = [](const Pose& pose) {
    return (shoulder_centre(pose) - ankle_centre(pose)).norm();
  };
  std::vector<double> stretches;
  std::ranges::transform(landmarks.keys, std::back_inserter(stretches), stretch);
  const double min_stretch = quantile(stretches, 0.7);
  for (int b = kPelvis; b <= kHead; ++b) {
    const Vector up = mean_in(landmarks, b, [&](const Pose& pose) -> Vector {
      const Vector trunk = shoulder_centre(pose) - hip_centre(pose);
      const Vector whole = shoulder_centre(pose) - ankle_centre(pose);
      const bool straight = angle_between(trunk, whole) < 15 * kDegree;
      return (straight ? whole : trunk).normalized() * (stretch(pose) >= min_stretch ? 1 : 0);
    });
    const Vector left = mean_in(landmarks, b, [&](const Pose& pose) -> Vector {
      return hip_line(pose) * (b <= kAbdomen ? 1 : 0) +
             shoulder_line(pose) * (b >= kAbdomen ? 1 : 0);
    });
    frames[b] = frame_from(1, left, 2, up);
  }
}

/// Finds a hinge's axis from the bent keys. A limb that never bends gets a standing body's axis.
Vector find_hinge_axis(const Landmarks& landmarks, const BodyFrames& frames, const Limb& limb,
                       const std::optional<Rotation>& stance) {
  const auto usual = [&](const Rotation& trunk, const Vector& along) -> Vector {
    return rotation_between(trunk * limb.direction(), along) * (trunk * limb.hinge_axis());
  };
  const int trunk = kParents[limb.upper];
  const Vector expected =
      stance ? usual(*stance, segment(landmarks.rest, limb.upper))
             : mean_in(landmarks, limb.upper, [&](const Pose& pose) {
                 return usual(pose[trunk].rotation * frames[trunk], segment(pose, limb.upper));
               });
  const Vector seen = mean_in(landmarks, limb.upper, [&](const Pose& pose) -> Vector {
    const Vector bend = segment(pose, limb.upper).cross(segment(pose, limb.lower()));
    return bend * bend.squaredNorm();
  });
  return seen + expected * (0.01 * (1 - ramp(seen.norm(), 0.01, 0.04)));
}

/// `along` is the limb's direction and `axis` its hinge's, both in the driver's frame.
Rotation limb_frame(const Limb& limb, const Vector& along, const Vector& axis) {
  return frame_from(0, along, 1, axis) *
         frame_from(0, limb.direction(), 1, limb.hinge_axis()).conjugate();
}

Rotation find_end_frame(const Landmarks& landmarks, const BodyFrames& frames, const Limb& limb,
                        const std::optional<Rotation>& stance) {
  const int end = limb.end();
  const Vector& tip = landmarks.tip[end];
  const Vector along =
      stance
          ? segment(landmarks.rest, limb.lower())
          : mean_in(landmarks, end, [&](const Pose& pose) { return segment(pose, limb.lower()); });
  // On average a wrist or an ankle is not twisted against its hinge.
  const Vector axis = mean_in(landmarks, end, [&](const Pose& pose) -> Vector {
    return pose[limb.upper].rotation * frames[limb.upper] * limb.hinge_axis();
  });
  if (limb.is_leg) {
    const bool has_toes = rejected(tip, along).norm() > 0.05 * landmarks.leg_length;
    return has_toes ? frame_from(2, -along, 0, tip) : limb_frame(limb, along, axis);
  }
  const Vector hand = tip.norm() > 0 && angle_between(tip, along) < 60 * kDegree ? tip : along;
  return stance ? frame_from(1, hand * limb.side, 0, *stance * Vector::UnitX())
                : limb_frame(limb, hand, axis);
}

}  // namespace

Landmarks place_landmarks(const Clip& clip, const Anatomy& anatomy,
                          const Calibration& calibration) {
  const PositionRule rule = calibration.position_rule.value;
  const double unit = calibration.metres_per_unit.value;
  const Rotation rotation = calibration.rotation();
  Landmarks landmarks;
  landmarks.frame_time = calibration.frame_time.value;
  landmarks.leg_length = anatomy.leg_length * unit;
  landmarks.rest = anatomy.landmarks(rest_pose(clip, rule, calibration.first_row.value));
  for (int b = 0; b < kPartCount; ++b) {
    landmarks.rest[b].position *= unit;
    landmarks.tip[b] = anatomy.parts[b].tip * unit;
  }
  for (int row = calibration.first_row.value; row < calibration.end_row; ++row) {
    for (Placement& part :
         landmarks.keys.emplace_back(anatomy.landmarks(pose_at(clip, rule, row)))) {
      part = {rotation * part.position * unit, rotation * part.rotation};
    }
  }
  return landmarks;
}

std::optional<Rotation> standing_frame(const Pose& rest) {
  const Vector up = (shoulder_centre(rest) - ankle_centre(rest)).normalized();
  int nearest = 0;
  // A pose that was built standing stands along one of the file's axes.
  const bool stands = up.cwiseAbs().maxCoeff(&nearest) > std::cos(12 * kDegree) &&
                      angle_between(hip_line(rest), shoulder_line(rest)) < 15 * kDegree &&
                      angle_between(shoulder_centre(rest) - hip_centre(rest), up) < 20 * kDegree &&
                      std::ranges::all_of(kLimbs, [&](const Limb& limb) {
                        const Vector upper = segment(rest, limb.upper);
                        return angle_between(upper, segment(rest, limb.lower())) < 60 * kDegree &&
                               (limb.is_leg ? angle_between(upper, -up) < 35 * kDegree
                                            : angle_between(upper, up) > 60 * kDegree);
                      });
  if (!stands) {
    return std::nullopt;
  }
  return frame_from(2, Vector::Unit(nearest) * up[nearest], 1, hip_line(rest));
}

BodyFrames find_body_frames(const Landmarks& landmarks) {
  BodyFrames frames;
  const std::optional<Rotation> stance = standing_frame(landmarks.rest);
  frames.fill(stance.value_or(Rotation::Identity()));
  if (!stance) {
    find_trunk_in_motion(landmarks, frames);
  }
  for (const Limb& limb : kLimbs) {
    const Vector along =
        mean_in(landmarks, limb.upper, [&](const Pose& pose) { return segment(pose, limb.upper); });
    frames[limb.upper] = limb_frame(limb, along, find_hinge_axis(landmarks, frames, limb, stance));
    frames[limb.end()] = find_end_frame(landmarks, frames, limb, stance);
  }
  return frames;
}

}  // namespace tumble::humanoid
