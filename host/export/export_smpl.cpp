// An episode as SMPL's parameters, in AMASS's keys.
#include <algorithm>

#include "host/core/error.h"
#include "host/export/export_formats.h"
#include "host/export/writers/writers.h"
#include "host/model/humanoid.h"
#include "host/motion/smpl.h"

namespace tumble {
namespace {

constexpr std::size_t kUsualBetas = 16;
constexpr std::size_t kSoftTissueTerms = 8;

/// The humanoid's body that each of SMPL's joints rotates with.
constexpr int kBodyOfJoint[smpl::kBodyJoints] = {
    humanoid::kPelvis,      humanoid::kLeftThigh,    humanoid::kRightThigh,
    humanoid::kAbdomen,     humanoid::kLeftShin,     humanoid::kRightShin,
    humanoid::kChest,       humanoid::kLeftFoot,     humanoid::kRightFoot,
    humanoid::kChest,       humanoid::kLeftFoot,     humanoid::kRightFoot,
    humanoid::kHead,        humanoid::kChest,        humanoid::kChest,
    humanoid::kHead,        humanoid::kLeftUpperArm, humanoid::kRightUpperArm,
    humanoid::kLeftForearm, humanoid::kRightForearm, humanoid::kLeftHand,
    humanoid::kRightHand};

// How far SMPL's skin lies from its joints, in metres.
const Vector kHeelFromAnkle(0, -0.07, -0.04);
constexpr double kSoleUnderBall = 0.015;
constexpr double kFleshAroundJoint = 0.05;

/// SMPL's joints in the world, for the humanoid's pose. Each limb has its body's direction, the
/// hips are over the ragdoll's, and the lowest point is as high as the ragdoll's.
Pose pose_smpl(const std::vector<Bone>& bones, const Ragdoll& ragdoll, const Pose& bodies) {
  const Rotation axes = frame_from(1, Vector::UnitZ(), 2, Vector::UnitX());  // SMPL's, in a body's
  Pose joints(smpl::kBodyJoints);
  for (int j = 0; j < smpl::kBodyJoints; ++j) {
    const int body = kBodyOfJoint[j];
    joints[j].rotation = bodies[body].rotation * axes;
    for (const humanoid::Limb& limb : humanoid::kLimbs) {
      if (body == limb.upper || body == limb.lower()) {
        const auto child = std::ranges::find(smpl::kParents, j) - smpl::kParents.begin();
        joints[j].rotation *= rotation_between(Vector(bones[child].offset.data()),
                                               axes.conjugate() * ragdoll.bodies[body + 1].anchor);
      }
    }
  }
  // Where two joints share a body's bend, the lower takes half.
  for (const int j : {smpl::kSpine2, smpl::kNeck}) {
    joints[j].rotation = joints[smpl::kParents[j]].rotation.slerp(0.5, joints[j].rotation);
  }
  double lowest = HUGE_VAL;
  for (int j = 1; j < smpl::kBodyJoints; ++j) {
    Placement& joint = joints[j];
    joint.position =
        (joints[smpl::kParents[j]] * Placement{Vector(bones[j].offset.data())}).position;
    const bool is_ankle = j == smpl::kLeftAnkle || j == smpl::kRightAnkle;
    const bool is_ball = j == smpl::kLeftBall || j == smpl::kRightBall;
    lowest = std::min(lowest, joint.position.z() + (is_ankle ? (joint.rotation * kHeelFromAnkle).z()
                                                    : is_ball ? -kSoleUnderBall
                                                              : -kFleshAroundJoint));
  }
  Vector shift = humanoid::hip_centre(bodies) -
                 (joints[smpl::kLeftHip].position + joints[smpl::kRightHip].position) / 2;
  shift.z() = lowest_point(ragdoll, bodies) - lowest;
  for (Placement& joint : joints) {
    joint.position += shift;
  }
  return joints;
}

struct SmplMotion {
  int joints;
  std::vector<double> poses = {}, trans = {};

  /// `local` has the first joints, each in its parent's frame. `pelvis` is the root's rest
  /// position.
  void add_row(const Pose& local, const Bone& pelvis) {
    for (int j = 0; j < joints; ++j) {
      const Vector angles =
          j < std::ssize(local) ? to_rotation_vector(local[j].rotation) : Vector::Zero();
      poses.insert(poses.end(), angles.begin(), angles.end());
    }
    const Vector shift = local[0].position - Vector(pelvis.offset.data());
    trans.insert(trans.end(), shift.begin(), shift.end());
  }
};

SmplMotion from_bodies(const ExportedEpisode& episode) {
  SmplMotion motion{smpl::kHandJoints};
  const std::vector<Bone> bones = smpl::skeleton(motion.joints);
  for (const Pose& bodies : episode.frames) {
    motion.add_row(in_parent_frames(pose_smpl(bones, episode.ragdoll, bodies), smpl::parent_of),
                   bones[0]);
  }
  return motion;
}

/// The betas fix the body's size, so a character that the job has scaled is scaled back.
SmplMotion from_own_bones(const ExportedEpisode& episode) {
  SmplMotion motion{episode.form.smpl_joints};
  const double size = episode.to_world.linear().col(0).norm();
  const Placement to_world{episode.to_world.translation() / size,
                           Rotation(Matrix(episode.to_world.linear() / size))};
  for (int key = 0; key < episode.animation.keys(); ++key) {
    Pose local;
    for (const std::vector<Placement>& track : episode.animation.tracks) {
      local.push_back(local.empty() ? to_world * track[key] : track[key]);
    }
    motion.add_row(local, episode.animation.bones[0]);
  }
  return motion;
}

}  // namespace

std::vector<std::string> check_smpl(const StoredEpisode& episode, const std::string& name) {
  if (!std::ranges::equal(episode.ragdoll().bodies, humanoid::kNames, {}, &Body::name)) {
    throw InputError("{}: SMPL is a person, but episode {} has a general rig; export it as .bvh",
                     name, episode.index());
  }
  return {};
}

std::string export_smpl(const ExportedEpisode& episode) {
  const SourceForm& form = episode.form;
  const SmplMotion motion =
      form.kind == SourceForm::kSmpl ? from_own_bones(episode) : from_bodies(episode);
  const std::size_t rows = episode.frames.size();
  const std::vector<double> betas =
      form.betas.empty() ? std::vector<double>(kUsualBetas) : form.betas;
  NpzWriter npz;
  npz.add("poses", {rows, motion.poses.size() / rows}, motion.poses);
  npz.add("trans", {rows, 3}, motion.trans);
  npz.add("betas", {betas.size()}, betas);
  npz.add("gender", {}, std::vector{form.gender});
  npz.add("mocap_framerate", {}, std::vector{episode.animation.fps});
  npz.add("clip_time", {}, std::vector{episode.clip_time});
  // The keys that AMASS's loaders expect for each model.
  if (motion.joints == smpl::kHandJoints) {
    npz.add("dmpls", {rows, kSoftTissueTerms}, std::vector<double>(rows * kSoftTissueTerms));
  } else if (motion.joints == smpl::kExpressiveJoints) {
    npz.add("mocap_frame_rate", {}, std::vector{episode.animation.fps});
    npz.add("surface_model_type", {}, std::vector<std::string>{"smplx"});
  }
  return npz.finish();
}

}  // namespace tumble
