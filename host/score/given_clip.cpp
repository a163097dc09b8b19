#include "host/score/given_clip.h"

#include <algorithm>
#include <utility>

#include "host/analysis/travel.h"
#include "host/import/clip_file.h"
#include "host/model/humanoid.h"
#include "host/motion/smpl.h"
#include "host/score/terrain.h"
#include "host/source/source.h"

namespace tumble::scoring {
namespace {

constexpr double kMaxScoredSeconds = 3600;
constexpr double kShortestFoot = 0.05;  // m, from the ankle to the toe joint

/// The first joint along the foot that is well away from the ankle.
int toe_bone(const Clip& clip, const Calibration& read, int ankle) {
  const Pose pose = pose_at(clip, read.position_rule.value, read.first_row.value);
  int bone = ankle;
  while ((pose[bone].position - pose[ankle].position).norm() * read.metres_per_unit.value <
         kShortestFoot) {
    const auto child = std::ranges::find(clip.bones, bone, &Bone::parent);
    if (child == clip.bones.end()) {
      break;
    }
    bone = static_cast<int>(child - clip.bones.begin());
  }
  return bone;
}

/// The bones from the root body's to each other body's, and to `ends`. SMPL has all its body's.
std::vector<int> body_bones(const Clip& clip, const Fit& fit, std::vector<int> ends) {
  std::ranges::copy_if(fit.origin_bone, std::back_inserter(ends),
                       [](int bone) { return bone >= 0; });
  for (int joint = 0; joint < smpl::kBodyJoints && clip.hints.has_smpl_tree; ++joint) {
    ends.push_back(joint);
  }
  std::vector<int> bones = with_ancestors(clip, ends);
  const int root = std::min(std::max(fit.origin_bone[0], 0), std::ranges::min(ends));
  std::erase_if(bones, [&](int bone) { return bone < root; });
  return bones;
}

void trace_joints(const Clip& clip, GivenClip& given) {
  const Fit& fit = given.fit;
  const Calibration& read = fit.calibration;
  std::vector<int> feet;  // the ankles, and then the toes
  if (fit.is_humanoid) {
    feet = {fit.origin_bone[humanoid::kLeftFoot], fit.origin_bone[humanoid::kRightFoot]};
    feet.insert(feet.end(), {toe_bone(clip, read, feet[0]), toe_bone(clip, read, feet[1])});
  }
  const std::vector<int> bones = body_bones(clip, fit, feet);
  for (std::size_t i = 0; i < feet.size(); ++i) {
    (i < 2 ? given.ankles : given.toes)[i % 2] =
        static_cast<int>(std::ranges::find(bones, feet[i]) - bones.begin());
  }

  const std::vector<SourcePoint>& points = clip.form.points;
  std::vector<std::size_t> own_point;  // for each joint; `points.size()` if the file lacks it
  own_point.reserve(bones.size());
  for (const int bone : bones) {
    own_point.push_back(std::ranges::find(points, clip.bones[bone].name, &SourcePoint::name) -
                        points.begin());
  }
  const Eigen::Affine3d to_world(read.to_world());
  given.joints.resize(bones.size());
  for (int key = 0; key < given.rows(); ++key) {
    const int row = read.first_row.value + key;
    const Pose pose = pose_at(clip, read.position_rule.value, row);
    const Vector travel = read.travel.value * (key * given.frame_time());
    for (std::size_t j = 0; j < bones.size(); ++j) {
      Vector place = pose[bones[j]].position;
      if (own_point[j] < points.size() && !clip.point_rows.empty()) {
        const Eigen::Vector3f seen(clip.point_rows[row * points.size() + own_point[j]].data());
        place = seen.allFinite() ? seen.cast<double>() : place;
      }
      given.joints[j].emplace_back(to_world * place + travel);
    }
  }
}

}  // namespace

GivenClip read_given_clip(const std::string& path, const Request& request) {
  const Job& job = request.job;
  FitOptions options = job.fit_options(path);
  options.grounded = options.is_padded = options.estimates_loads = false;
  options.smoothing = options.level = 0;
  options.max_seconds = kMaxScoredSeconds;
  options.clip.repair_glitches = false;
  const bool may_lack_travel = !options.clip.add_travel;
  options.clip.add_travel = options.clip.add_travel.value_or(false);
  const bool may_infer = std::exchange(options.infers_scene, false);
  std::vector<Body> unwidened;
  options.change_joints = [&](Fit& fit) { unwidened = fit.ragdoll.bodies; };

  ReadRequest reading = read_request(path, job, options);
  reading.fits_quickly = true;
  const Clip clip = read_clip(reading).clip;
  GivenClip given{path, fit_clip(clip, options)};
  std::vector<Body>& bodies = given.fit.ragdoll.bodies;
  for (std::size_t b = 0; b < bodies.size(); ++b) {
    bodies[b].swing_limit = unwidened[b].swing_limit;
    bodies[b].twist_limit = unwidened[b].twist_limit;
  }
  given.size = relative_size(given.fit.ragdoll);
  given.has_limits = given.fit.is_humanoid || options.asset;
  const bool means_zero = !options.clip.floor && !request.any_floor;
  options.infers_scene = may_infer;
  given.samples = settle_terrain(given.fit, clip, options);
  const Calibration& read = given.fit.calibration;
  given.floor_offset = means_zero ? read.floor.value * read.metres_per_unit.value : 0;
  if (may_lack_travel &&
      (clip.hints.is_root_pinned || find_missing_travel(given.fit.ragdoll, given.fit.motion, 0,
                                                        humanoid::kTypicalLeg * given.size))) {
    given.fit.warnings.push_back(
        path +
        ": it stays in place while its feet slide, which counts as skating; "
        "for a treadmill or a loop, set clip.add_travel to true");
  }
  trace_joints(clip, given);
  return given;
}

}  // namespace tumble::scoring
