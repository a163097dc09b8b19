// glTF and FBX, which game engines expect in metres, with Y up and a skinned mesh.
#include "host/export/export_formats.h"
#include "host/export/writers/skin.h"
#include "host/export/writers/writers.h"
#include "host/skeleton/bone_tree.h"

namespace tumble {
namespace {

/// From the dataset's world to one with Y up. Blender's importers undo it.
Rotation to_y_up() { return from_rotation_vector({-90 * kDegree, 0, 0}); }

/// Converts an animation to metres with Y up, at its place in the dataset's world. A rest pose that
/// stood along the source's up axis stands along Y.
Animation for_engines(Animation animation, const Skeleton& skeleton,
                      const Eigen::Affine3d& to_world) {
  const double metres = to_world.linear().col(0).norm();
  const Rotation rest_axes =
      frame_from(1, direction(skeleton.up), 2, Vector::Unit((skeleton.up.index + 1) % 3))
          .conjugate();
  const Rotation world_axes = to_y_up() * Rotation(Matrix(to_world.linear() / metres));
  for (int b = 0; b < std::ssize(animation.bones); ++b) {
    Bone& bone = animation.bones[b];
    const bool is_root = bone.parent < 0;
    Eigen::Map<Vector> offset(bone.offset.data());
    // Some files have their lengths only in their channels.
    offset =
        rest_axes * (offset.isZero() ? skeleton.bindings[b].translation : Vector(offset)) * metres;
    for (Placement& key : animation.tracks[b]) {
      key = {is_root ? to_y_up() * (to_world * key.position) : rest_axes * key.position * metres,
             (is_root ? world_axes : rest_axes) * key.rotation * rest_axes.conjugate()};
    }
    if (is_root) {
      offset = Vector(0, animation.tracks[b][0].position.y(), 0);
    }
    if (bone.end_site) {
      bone.name = animation.bones[bone.parent].name + "_end";
    }
  }
  const std::vector<std::string> names = distinct_names(animation.bones);
  for (std::size_t b = 0; b < names.size(); ++b) {
    animation.bones[b].name = names[b];
  }
  return animation;
}

/// A body with no bone is skinned to its parent's, in their relative pose at the first frame.
Skin make_skin(const Animation& animation, const Skeleton& skeleton, const Ragdoll& ragdoll,
               const Pose& first) {
  const Pose rest = animation.rest_pose();
  const Pose bones = animation.pose_at(0);
  Skin skin;
  for (const Shape& shape : ragdoll.shapes) {
    int body = shape.body;
    while (skeleton.origin_of(body) < 0) {
      body = ragdoll.bodies[body].parent;
    }
    const int bone = skeleton.origin_of(body);
    add_shape(skin, shape,
              rest[bone] * bones[bone].inverse() * Placement{Vector::Zero(), to_y_up()} *
                  first[shape.body],
              bone);
  }
  return skin;
}

template <class Write>
std::string with_skin(const ExportedEpisode& episode, const Write& write) {
  const Animation animation = for_engines(episode.animation, episode.skeleton, episode.to_world);
  Skin scenery;
  for (const Shape& shape : episode.stored.scene()) {
    add_shape(scenery, shape, {Vector::Zero(), to_y_up()}, 0);
  }
  return write(animation,
               make_skin(animation, episode.skeleton, episode.ragdoll, episode.frames[0]), scenery);
}

}  // namespace

std::string export_glb(const ExportedEpisode& episode) { return with_skin(episode, to_glb); }
std::string export_fbx(const ExportedEpisode& episode) { return with_skin(episode, to_fbx); }

}  // namespace tumble
