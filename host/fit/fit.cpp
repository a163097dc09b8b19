#include "host/fit/fit.h"

#include <algorithm>
#include <cmath>

#include "host/analysis/travel.h"
#include "host/core/error.h"
#include "host/fit/fit_scene.h"
#include "host/fit/general.h"
#include "host/fit/grounding.h"
#include "host/fit/retarget.h"
#include "host/fit/sliding.h"
#include "host/fit/soles.h"
#include "host/model/joint_range.h"
#include "host/model/padding.h"
#include "host/skeleton/body_plan.h"
#include "host/skeleton/stated.h"
#include "host/skeleton/up_axis.h"

namespace tumble {
namespace {

constexpr int kSamples = 64;  // poses on which the skeleton is measured
// In metres, from tip to tip through the skeleton.
constexpr double kMinSpan = 0.02;
constexpr double kMaxSpan = 100;
constexpr double kLegShareOfSpan = 0.37;   // a human's
constexpr double kFloorBandInLegs = 0.06;  // how uneven a capture's floor may be
constexpr double kSameSize = 0.02;         // a clip within this share of a rig file is not scaled
constexpr double kSlideInLegs = 0.03;      // a joint that slides further is warned of
// In metres. A stated unit is believed if it gives a leg between these.
constexpr double kShortestLeg = 0.2;
constexpr double kLongestLeg = 1.5;

template <class T, class Make>
Guess<T> given_or(const std::optional<T>& given, const Make& guess) {
  return given ? Guess<T>{*given, "the job says so"} : guess();
}

class Fitter {
 public:
  Fitter(Clip& clip, const FitOptions& options)
      : clip_(clip), options_(options), given_(options.clip), read_(fit_.calibration) {}

  Fit fit() {
    fit_.warnings = clip_.warnings;
    read_rows();
    const BoneTree moving(clip_, samples(given_.first_row.value_or(clip_.hints.first_row)));
    // A game rig's ragdoll follows from its rest pose, so that all its takes get the same one.
    const BoneTree tree = moving.is_game_rig() ? BoneTree(clip_, {offset_pose(clip_)}) : moving;
    choose_rig(tree, moving.poses());
    find_motion();
    read_.metres_per_unit = given_or(given_.metres_per_unit, [&] { return guess_scale(tree); });
    check_size();
    read_.up = given_or(given_.up, [&] { return guess_up(tree); });
    const Guess<double> floor = fit_.is_humanoid ? fit_humanoid() : fit_general(tree, moving);
    fit_.bindings =
        bind_bones(clip_, read_, fit_.ragdoll, fit_.motion, fit_.origin_bone, drivers());
    read_.floor = given_or(given_.floor, [&] {
      const Guess<double> fitted{floor.value / read_.metres_per_unit.value, floor.reason};
      return tree.is_game_rig() ? check_stated_floor(fitted, read_.up.value, stances(tree))
                                : fitted;
    });
    warn_of_doubt(read_.frame_time, "frame_rate");
    warn_of_doubt(read_.position_rule, "position_rule");
    warn_of_doubt(read_.metres_per_unit, "metres_per_unit");
    warn_of_doubt(read_.up, "up");
    warn_of_doubt(read_.floor, "floor");
    warn_of_sliding();
    add_travel(read_.floor.value * read_.metres_per_unit.value);

    read_.centre = fit_.motion.root(0).head<2>();
    fit_.motion.translate(read_.shift());
    fit_.motion.smooth(options_.smoothing);
    if (options_.change_joints) {
      options_.change_joints(fit_);
    }
    find_scene(fit_, clip_, options_);
    if (fit_.is_humanoid && !fit_.scene.obstacles.empty()) {
      fit_.bindings =
          bind_bones(clip_, read_, fit_.ragdoll, fit_.motion, fit_.origin_bone, drivers());
    }
    if (options_.is_padded) {
      add_padding(fit_.ragdoll, fit_.is_humanoid);
    }
    ground_motion();
    raise_to_level(fit_, options_.level);
    if (!options_.asset) {
      widen_limits(fit_.ragdoll, fit_.motion);
    }
    return std::move(fit_);
  }

 private:
  PositionRule rule() const { return read_.position_rule.value; }

  void ground_motion() {
    if (options_.estimates_loads) {
      fit_.loads = estimate_ground_loads(fit_.ragdoll, fit_.motion, fit_.scene);
    }
    if (!options_.grounded) {
      return;
    }
    Trajectory plain = grounded(fit_.ragdoll, fit_.motion, fit_.scene, options_.clearance);
    if (options_.estimates_loads) {
      fit_.motion = grounded(fit_.ragdoll, fit_.motion, fit_.scene, options_.clearance, fit_.loads);
      fit_.unplanned_motion = std::move(plain);
    } else {
      fit_.motion = std::move(plain);
    }
  }

  void add_travel(double floor) {
    Trajectory& motion = fit_.motion;
    if (given_.add_travel == false) {
      read_.travel.reason = "the job says so";
    } else if (clip_.hints.is_root_pinned && motion.keys() > 1) {
      const std::vector<Vector> path = path_from_contacts(fit_.ragdoll, motion, floor);
      for (int key = 0; key < motion.keys(); ++key) {
        motion.translate(key, path[key]);
      }
      read_.travel = {Vector::Zero(),
                      "the root never moves, so its path is made by holding the lowest foot still, "
                      "and any jump is lost",
                      true};
    } else if (const auto velocity = find_missing_travel(fit_.ragdoll, motion, floor,
                                                         size() * read_.metres_per_unit.value)) {
      for (int key = 0; key < motion.keys(); ++key) {
        motion.translate(key, *velocity * (key * motion.frame_time()));
      }
      read_.travel = {*velocity,
                      fmt::format("the planted feet slide at {:.2f} m/s, as on a treadmill or in "
                                  "an in-place loop, so that travel is added",
                                  velocity->norm()),
                      true};
    }
    if (read_.travel.doubtful && !given_.add_travel) {
      fit_.warnings.push_back(
          fmt::format("{}: {}; set clip.add_travel to false to leave it in place", clip_.path,
                      read_.travel.reason));
    }
  }

  std::vector<Pose> samples(int first_row) const {
    return sample_poses(clip_, rule(), first_row, read_.end_row, kSamples);
  }

  /// About a leg's length, in the file's unit.
  double size() const { return anatomy_ ? anatomy_->leg_length : kLegShareOfSpan * plan_.span; }

  template <class T>
  void warn_of_doubt(const Guess<T>& guess, const char* key) {
    if (guess.doubtful) {
      fit_.warnings.push_back(
          fmt::format("{}: {}; set clip.{} to settle it", clip_.path, guess.reason, key));
    }
  }

  void warn_of_sliding() {
    std::vector<int> bones = with_ancestors(clip_, drivers());
    std::erase_if(bones, [&](int b) { return b <= fit_.origin_bone[0]; });
    if (const auto warning = describe_sliding(clip_, read_, bones, kSlideInLegs * size())) {
      fit_.warnings.push_back(*warning);
    }
  }

  Guess<double> stored_frame_time() const {
    if (!clip_.is_rate_assumed) {
      return {clip_.frame_time, "the file says so"};
    }
    return {clip_.frame_time,
            fmt::format("the file states no rate, and {:g} Hz is usual for its format",
                        1 / clip_.frame_time),
            true};
  }

  void read_rows() {
    read_.position_rule =
        given_or(given_.position_rule, [&] { return guess_position_rule(clip_); });
    read_.frame_time = given_.frame_rate ? Guess<double>{1 / *given_.frame_rate, "the job says so"}
                                         : stored_frame_time();
    const int end = clip_.hints.end_row > 0 ? clip_.hints.end_row : clip_.rows;
    read_.end_row = std::min(given_.last_row.value_or(end - 1), clip_.rows - 1) + 1;
    if (const int first = given_.first_row.value_or(clip_.hints.first_row);
        first >= read_.end_row) {
      throw InputError("{}: clip.first_row is {}, but the last row is {}; choose an earlier one",
                       clip_.path, first, read_.end_row - 1);
    }
    options_.length_limit().check(clip_.path, clip_.rows, read_.frame_time.value);
    if (clip_.hints.first_row > 0 || end < clip_.rows) {
      fit_.warnings.push_back(fmt::format(
          "{}: the body is seen only from row {} to row {}, of {}; set clip.first_row and "
          "clip.last_row to use others",
          clip_.path, clip_.hints.first_row, end - 1, clip_.rows));
    }
  }

  void choose_rig(const BoneTree& tree, const std::vector<Pose>& motion) {
    const RigAsset* asset = options_.asset.get();
    const bool must_be_human = asset != nullptr ? asset->is_humanoid : given_.rig == "humanoid";
    const bool must_be_general = asset != nullptr ? !asset->is_humanoid : given_.rig == "general";
    const auto found = clip_.hints.has_smpl_tree && given_.bones.empty()
                           ? humanoid::smpl_anatomy(tree)
                           : humanoid::find_anatomy(tree, motion, given_.bones, must_be_human);
    anatomy_ = found.value;
    fit_.is_humanoid = anatomy_ && !must_be_general;
    fit_.rig_reason = given_.rig ? "the job says so" : found.reason;
    if (fit_.is_humanoid) {
      warn_of_doubt(found, "bones");
    }
    plan_ = general::plan_bodies(tree);
    if (asset != nullptr && !asset->is_humanoid) {
      plan_.bones.clear();
      std::ranges::transform(asset->bones, std::back_inserter(plan_.bones),
                             [&](const std::string& name) { return tree.find(name, asset->path); });
    }
    if (!(plan_.span > 0)) {
      throw InputError(
          "{}: the skeleton has no size, since its bones have no length; export it with "
          "its OFFSETs",
          clip_.path);
    }
  }

  /// The bones that the bodies rotate with.
  std::vector<int> drivers() const {
    if (!fit_.is_humanoid) {
      return plan_.bones;
    }
    std::vector<int> bones;
    std::ranges::transform(anatomy_->parts, std::back_inserter(bones),
                           &humanoid::PartSource::driver);
    return bones;
  }

  /// Finds the first row of real motion, and repairs glitches in the bones that drive bodies.
  void find_motion() {
    read_.first_row = given_or(given_.first_row, [&] {
      if (clip_.hints.first_row > 0) {
        return Guess<int>{clip_.hints.first_row, "too little of the body is seen before it"};
      }
      if (clip_.hints.has_steps) {
        return Guess<int>{0, "its keys are steps, so a jump is no inserted pose"};
      }
      const bool starts_in_rest =
          anatomy_ ? humanoid::is_rest_like(anatomy_->landmarks(pose_at(clip_, rule(), 0)))
                   : has_no_rotation(clip_, 0);
      return guess_first_row(clip_, rule(), read_.end_row, size(), starts_in_rest);
    });
    if (given_.repair_glitches.value_or(!clip_.hints.has_steps)) {
      fit_.glitches =
          repair_glitches(clip_, {with_ancestors(clip_, drivers()), read_.first_row.value,
                                  read_.end_row, read_.frame_time.value, size()});
    }
    if (!fit_.glitches.empty()) {
      fit_.warnings.push_back(describe_glitches(clip_, fit_.glitches));
    }
  }

  Guess<double> guess_scale(const BoneTree& tree) const {
    Guess<double> unit = anatomy_ ? guess_human_unit(anatomy_->leg_length, humanoid::kTypicalLeg)
                                  : guess_metric_unit(plan_.span);
    if (tree.is_game_rig()) {
      unit = check_stated_unit(anatomy_ ? std::optional(size()) : std::nullopt, plan_.span);
    } else if (const auto stated = clip_.hints.metres_per_unit;
               stated && size() * *stated > kShortestLeg && size() * *stated < kLongestLeg) {
      unit = {*stated, "the file says so"};
    }
    if (!options_.asset) {
      return unit;
    }
    // A clip is scaled to a rig file that was not made for it, so that its feet reach the floor.
    const std::vector<Body>& bodies = options_.asset->ragdoll.bodies;
    double in_rig = 0;
    double in_clip = fit_.is_humanoid ? 2 * anatomy_->leg_length : 0;
    for (int b = 1; b < std::ssize(bodies); ++b) {
      if (!fit_.is_humanoid) {
        in_clip += tree.distance(plan_.bones[b], plan_.bones[bodies[b].parent]);
      }
      if (!fit_.is_humanoid || (b > humanoid::kLeftThigh && b != humanoid::kRightThigh)) {
        in_rig += bodies[b].anchor.norm();
      }
    }
    const bool fits =
        in_clip == 0 || in_rig == 0 || std::abs(in_clip * unit.value / in_rig - 1) < kSameSize;
    return fits ? unit
                : Guess<double>{in_rig / in_clip, "it makes the clip as large as the rig file"};
  }

  void check_size() const {
    const double span = plan_.span * read_.metres_per_unit.value;
    if (!(span > kMinSpan && span < kMaxSpan)) {
      throw InputError(
          "{}: the skeleton would be {:.3g} m across, and must be from {} to {} m; "
          "correct clip.metres_per_unit",
          clip_.path, span, kMinSpan, kMaxSpan);
    }
  }

  Stances stances(const BoneTree& tree) const {
    return {tree, samples(read_.first_row.value), drivers()[0], size(), anatomy_};
  }

  Guess<Axis> guess_up(const BoneTree& tree) const {
    if (clip_.hints.stated_up) {
      return check_stated_up(*clip_.hints.stated_up, stances(tree));
    }
    const std::vector<Pose> poses = samples(read_.first_row.value);
    return anatomy_ ? humanoid::guess_up(*anatomy_, poses,
                                         rest_pose(clip_, rule(), read_.first_row.value),
                                         clip_.hints.usual_up)
                    : general::guess_up(poses, plan_);
  }

  /// The height at which the ragdoll's shapes keep touching down.
  Guess<double> floor_under_shapes() const {
    std::vector<double> heights;
    heights.reserve(fit_.motion.keys());
    for (int key = 0; key < fit_.motion.keys(); ++key) {
      heights.push_back(lowest_point(fit_.ragdoll, pose_at_key(fit_.ragdoll, fit_.motion, key)));
    }
    return {lowest_cluster(heights, kFloorBandInLegs * size() * read_.metres_per_unit.value),
            "the body rests there"};
  }

  /// This and `fit_general` make the ragdoll and its motion, and return the floor in metres.
  Guess<double> fit_humanoid() {
    humanoid::Landmarks landmarks = humanoid::place_landmarks(clip_, *anatomy_, read_);
    if (!clip_.hints.has_feet) {
      humanoid::level_feet(landmarks);
    }
    humanoid::BodyFrames frames = humanoid::find_body_frames(landmarks);
    const humanoid::SoleFit sole_fit = humanoid::fit_soles(landmarks, frames);
    humanoid::Proportions proportions{humanoid::mean_anchors(landmarks, frames), sole_fit.sole};
    if (anatomy_->trunk_length) {
      proportions.ankle_to_shoulder =
          (anatomy_->leg_length + *anatomy_->trunk_length) * read_.metres_per_unit.value;
    }
    fit_.ragdoll = humanoid::build(proportions);
    fit_.motion = humanoid::retarget(landmarks, frames, proportions.anchor);
    std::ranges::transform(anatomy_->parts, std::back_inserter(fit_.origin_bone),
                           &humanoid::PartSource::origin);
    Guess<double> floor =
        sole_fit.floor
            ? Guess<double>{*sole_fit.floor, "the soles rest there when a foot is planted"}
            : floor_under_shapes();
    if (options_.asset) {
      floor.value -= floor_under_shapes().value;
      fit_.ragdoll = options_.asset->ragdoll;
      std::ranges::transform(fit_.ragdoll.bodies, proportions.anchor.begin(), &Body::anchor);
      fit_.motion =
          kept_to_hinges(fit_.ragdoll, humanoid::retarget(landmarks, frames, proportions.anchor));
      floor.value += floor_under_shapes().value;
    }
    return floor;
  }

  Guess<double> fit_general(const BoneTree& tree, const BoneTree& moving) {
    fit_.ragdoll =
        options_.asset ? options_.asset->ragdoll : general::build(tree, moving, plan_, read_);
    fit_.origin_bone = plan_.bones;
    fit_.motion = kept_to_hinges(fit_.ragdoll,
                                 general::follow_bones(clip_, read_, fit_.ragdoll, plan_.bones));
    Guess<double> floor = floor_under_shapes();
    if (!options_.asset) {
      general::fit_joints(fit_.ragdoll, fit_.motion, floor.value, !clip_.skin.empty());
    }
    return floor;
  }

  Clip& clip_;
  const FitOptions& options_;
  const ClipOptions& given_;
  Fit fit_;
  Calibration& read_;
  std::optional<humanoid::Anatomy> anatomy_;
  general::BodyPlan plan_;
};

}  // namespace

Fit fit_clip(Clip clip, const FitOptions& options) { return Fitter(clip, options).fit(); }

int guess_body_count(const Clip& start, const FitOptions& options) {
  const ClipOptions& given = options.clip;
  if (options.asset) {
    return static_cast<int>(options.asset->ragdoll.bodies.size());
  }
  if (start.bones.empty() && given.rig != "humanoid") {
    return 0;
  }
  if (start.rows == 0 || given.rig == "humanoid") {
    return humanoid::kPartCount;
  }
  try {
    const PositionRule rule = given.position_rule.value_or(guess_position_rule(start).value);
    const BoneTree tree(start, sample_poses(start, rule, 0, start.rows, 2));
    if (given.rig == "general" ||
        !humanoid::find_anatomy(tree, tree.poses(), given.bones, false).value) {
      return static_cast<int>(general::plan_bodies(tree).bones.size());
    }
  } catch (const InputError&) {
    // The error is reported later, when the whole clip is read.
  }
  return humanoid::kPartCount;
}

}  // namespace tumble
