#include "host/ragdoll/fit.h"

#include "host/core/error.h"
#include "host/core/text.h"
#include "host/ragdoll/grounding.h"
#include "host/ragdoll/joint_range.h"
#include "host/ragdoll/retarget.h"
#include "host/ragdoll/soles.h"
#include "host/ragdoll/up_axis.h"

namespace tumble {
namespace {

constexpr int kSamples = 64;  // poses on which the skeleton is measured
/// Seconds. It takes out the capture's noise, which velocities would magnify, and little else.
constexpr double kSmoothing = 0.008;

humanoid::Landmarks place_landmarks(const Clip& clip, const humanoid::Anatomy& anatomy,
                                    const Calibration& calibration) {
  const PositionRule rule = calibration.position_rule.value;
  const double unit = calibration.metres_per_unit.value;
  const Rotation turn = calibration.turn();
  humanoid::Landmarks landmarks;
  landmarks.frame_time = calibration.frame_time.value;
  landmarks.leg_length = anatomy.leg_length * unit;
  landmarks.rest = anatomy.landmarks(rest_pose(clip, rule, calibration.first_row.value));
  for (int b = 0; b < humanoid::kPartCount; ++b) {
    landmarks.rest[b].position *= unit;
    landmarks.tip[b] = anatomy.parts[b].tip * unit;
  }
  for (int row = calibration.first_row.value; row < calibration.end_row; ++row) {
    for (Placement& part :
         landmarks.keys.emplace_back(anatomy.landmarks(pose_at(clip, rule, row)))) {
      part = {turn * part.position * unit, turn * part.rotation};
    }
  }
  return landmarks;
}

/// The height at which the ragdoll's shapes keep touching down.
double floor_under_shapes(const Fit& fit, double band) {
  std::vector<double> heights;
  for (int key = 0; key < fit.motion.keys(); ++key) {
    const Pose pose = pose_bodies(fit.ragdoll, fit.motion.root(key), fit.motion.rotations(key));
    heights.push_back(lowest_point(fit.ragdoll, pose));
  }
  return lowest_cluster(heights, band);
}

void fit_humanoid(const Clip& clip, const humanoid::Anatomy& anatomy, Fit& fit) {
  Calibration& calibration = fit.calibration;
  const PositionRule rule = calibration.position_rule.value;
  const bool starts_in_rest = humanoid::is_rest_like(anatomy.landmarks(pose_at(clip, rule, 0)));
  calibration.first_row = guess_first_row(clip, rule, anatomy.leg_length, starts_in_rest);
  calibration.metres_per_unit = guess_unit(anatomy.leg_length, humanoid::kTypicalLeg, 1.4, "a leg");
  const int first = calibration.first_row.value;
  std::vector<Pose> samples = sample_poses(clip, rule, first, calibration.end_row, kSamples);
  for (Pose& pose : samples) {
    pose = anatomy.landmarks(pose);
  }
  calibration.up = humanoid::guess_up(samples, anatomy.landmarks(rest_pose(clip, rule, first)),
                                      anatomy.leg_length);

  const humanoid::Landmarks landmarks = place_landmarks(clip, anatomy, calibration);
  humanoid::BodyFrames frames = humanoid::find_body_frames(landmarks);
  const humanoid::Footing footing = humanoid::fit_soles(landmarks, frames);
  const humanoid::Proportions proportions{humanoid::mean_anchors(landmarks, frames), footing.sole};
  fit.ragdoll = humanoid::build(proportions);
  fit.motion = humanoid::retarget(landmarks, frames, proportions.anchor);
  for (const humanoid::PartSource& part : anatomy.parts) {
    fit.origin_bone.push_back(part.origin);
  }
  calibration.floor =
      footing.floor ? Guess<double>{*footing.floor, "the soles rest there when a foot is planted"}
                    : Guess<double>{floor_under_shapes(fit, 0.06 * landmarks.leg_length),
                                    "the body rests there; no foot is ever planted"};
  calibration.floor.value /= calibration.metres_per_unit.value;
}

}  // namespace

Fit fit_clip(const Clip& clip, const FitOptions& options) {
  Fit fit;
  Calibration& calibration = fit.calibration;
  calibration.position_rule = guess_position_rule(clip);
  calibration.frame_time = {clip.frame_time, "the file says so"};
  calibration.end_row = clip.rows;
  const BoneTree tree(clip,
                      sample_poses(clip, calibration.position_rule.value, 0, clip.rows, kSamples));
  const auto [anatomy, reason] = humanoid::find_anatomy(tree);
  if (!anatomy) {
    throw InputError("{}: the skeleton is not a human's: {}; use a clip of a whole human",
                     clip.path, reason);
  }
  fit.rig_reason = reason;
  fit_humanoid(clip, *anatomy, fit);

  calibration.centre = fit.motion.root(0).head<2>();
  fit.motion.translate(calibration.shift());
  fit.motion.smooth(kSmoothing);
  if (options.grounded) {
    fit.motion = grounded(fit.ragdoll, fit.motion, options.clearance);
  }
  widen_limits(fit.ragdoll, fit.motion);
  return fit;
}

}  // namespace tumble
