#include "host/formats/scene_reader.h"

#include <assimp/scene.h>

#include <algorithm>
#include <assimp/Importer.hpp>
#include <map>
#include <set>

#include <assimp/config.h>
#include <span>
#include "host/core/error.h"
#include "host/core/files.h"
#include "host/core/text.h"
#include "host/formats/scene_tracks.h"
#include "host/motion/pose.h"

namespace tumble {
namespace {

/// The most rows times bones, which then take about as much memory as the largest BVH file's.
constexpr double kMostBoneKeys = 2e8;

class SceneReader {
 public:
  SceneReader(const aiScene& scene, const std::string& path) : scene_(scene) {
    clip_.path = path;
    clip_.positions_replace = true;
  }

  Clip read(const std::string& animation_name, double frame_time) {
    const aiAnimation* animation = choose_animation(animation_name);
    list_nodes(animation);
    keep_skeleton();
    times_ = scene::find_rows(animation);
    if (times_.rows * static_cast<double>(nodes_.size()) > kMostBoneKeys) {
      throw InputError("{}: the animation is too long, at {:.0f} rows; split it", clip_.path,
                       times_.rows);
    }
    clip_.rows = static_cast<int>(times_.rows);
    clip_.frame_time = frame_time > 0 ? frame_time : times_.frame_time;
    choose_bones();
    fill_tracks();
    return std::move(clip_);
  }

 private:
  struct Node {
    const aiNode* node;
    int parent;
    const aiNodeAnim* channel;
    bool is_joint;  // of a skin
    int bone = -1;

    std::string name() const { return node->mName.C_Str(); }
    /// Assimp makes a node of each of an FBX node's pivots.
    bool is_pivot() const { return name().find("$AssimpFbx$") != std::string::npos; }
  };

  const aiAnimation* choose_animation(const std::string& wanted) {
    const aiAnimation* chosen = nullptr;
    std::vector<std::string> names;
    for (const aiAnimation* own : std::span(scene_.mAnimations, scene_.mNumAnimations)) {
      names.push_back(excerpt(own->mName.C_Str()));
      if (wanted.empty() ? chosen == nullptr || scene::count_keys(*own) > scene::count_keys(*chosen)
                         : wanted == as_utf8(own->mName.C_Str())) {
        chosen = own;
      }
    }
    if (!wanted.empty() && chosen == nullptr) {
      throw InputError("{}: there is no animation \"{}\"; set clip.animation to one of [{}]",
                       clip_.path, excerpt(wanted), joined(names));
    }
    if (wanted.empty() && names.size() > 1) {
      clip_.warnings.push_back(
          fmt::format("{}: of its animations [{}], \"{}\" has the most keys; set clip.animation to "
                      "settle it",
                      clip_.path, joined(names), excerpt(chosen->mName.C_Str())));
    }
    return chosen;
  }

  void list_nodes(const aiAnimation* animation) {
    std::map<std::string, const aiNodeAnim*> channels;
    for (unsigned i = 0; animation != nullptr && i < animation->mNumChannels; ++i) {
      channels[animation->mChannels[i]->mNodeName.C_Str()] = animation->mChannels[i];
    }
    std::set<std::string> joints;
    for (const aiMesh* mesh : std::span(scene_.mMeshes, scene_.mNumMeshes)) {
      for (const aiBone* bone : std::span(mesh->mBones, mesh->mNumBones)) {
        joints.insert(bone->mName.C_Str());
      }
    }
    std::vector<std::pair<const aiNode*, int>> waiting{{scene_.mRootNode, -1}};
    while (!waiting.empty()) {
      const auto [node, parent] = waiting.back();
      waiting.pop_back();
      for (unsigned i = node->mNumChildren; i-- > 0;) {
        waiting.emplace_back(node->mChildren[i], nodes_.size());
      }
      const std::string name = node->mName.C_Str();
      nodes_.push_back({node, parent, channels[name], joints.contains(name)});
    }
  }

  /// A skinned mesh, a camera or a light.
  bool is_attachment(const aiNode& node) const {
    const auto is_it = [&](const auto* own) { return own->mName == node.mName; };
    return std::any_of(node.mMeshes, node.mMeshes + node.mNumMeshes,
                       [&](unsigned mesh) {
                         return mesh < scene_.mNumMeshes && scene_.mMeshes[mesh]->HasBones();
                       }) ||
           std::any_of(scene_.mCameras, scene_.mCameras + scene_.mNumCameras, is_it) ||
           std::any_of(scene_.mLights, scene_.mLights + scene_.mNumLights, is_it);
  }

  /// The skin's joints, or else what is animated, with all that is below and above them.
  void keep_skeleton() {
    const bool has_skin = std::ranges::any_of(nodes_, &Node::is_joint);
    std::vector<bool> is_kept(nodes_.size());
    for (std::size_t n = 0; n < nodes_.size(); ++n) {
      const Node& own = nodes_[n];
      is_kept[n] = own.is_joint ||
                   (!is_attachment(*own.node) &&
                    ((own.channel != nullptr && !has_skin) || (n > 0 && is_kept[own.parent])));
    }
    std::vector<bool> is_needed(nodes_.size());
    for (std::size_t n = nodes_.size(); n-- > 0;) {
      is_needed[n] = is_needed[n] || (is_kept[n] && !nodes_[n].is_pivot());
      if (n > 0 && is_needed[n]) {
        is_needed[nodes_[n].parent] = true;
      }
    }
    if (!is_needed[0]) {
      throw InputError("{}: it has no skeleton and no animation; export it with both", clip_.path);
    }
    std::vector<int> place(nodes_.size());
    std::vector<Node> kept;
    for (std::size_t n = 0; n < nodes_.size(); ++n) {
      if (is_needed[n]) {
        place[n] = static_cast<int>(kept.size());
        kept.push_back(nodes_[n]);
        kept.back().parent = n == 0 ? -1 : place[nodes_[n].parent];
      }
    }
    nodes_ = std::move(kept);
  }

  /// In metres. A row of −1 is the rest pose.
  Pose place_nodes(int row) const {
    std::vector<Eigen::Affine3d> world;
    Pose pose;
    for (const Node& own : nodes_) {
      Eigen::Affine3d local = scene::local_transform(*own.node, row < 0 ? nullptr : own.channel,
                                                     times_.first + row * times_.ticks);
      // Versions of Assimp differ in whether an FBX file's root holds its axes and its unit.
      if (own.parent < 0 && is_fbx()) {
        local = Eigen::Scaling(scene::fbx_metres_per_unit(scene_));
      }
      const Eigen::Affine3d& whole =
          world.emplace_back(own.parent < 0 ? local : world[own.parent] * local);
      if (!(whole.matrix().cwiseAbs().sum() < 1e12)) {
        throw InputError("{}: \"{}\" is at no finite place in row {}; mend its keys", clip_.path,
                         excerpt(own.name()), std::max(row, 0));
      }
      pose.push_back(
          {whole.translation(), frame_from(0, whole.linear().col(0), 1, whole.linear().col(1))});
    }
    return pose;
  }

  bool is_fbx() const { return extension(clip_.path) == ".fbx"; }

  /// The scene's own node and the armature's are no bones, if they only hold one.
  void choose_bones() {
    std::vector<int> children(nodes_.size());
    for (const Node& own : std::span(nodes_).subspan(1)) {
      ++children[own.parent];
    }
    std::vector<int> levels;
    int holders = 0;
    for (std::size_t n = 0; n < nodes_.size(); ++n) {
      Node& own = nodes_[n];
      const int parent = n == 0 ? -1 : nodes_[own.parent].bone;
      own.bone = parent;
      if (own.is_pivot() || (parent < 0 && children[n] == 1 && holds_only(n) && ++holders <= 2)) {
        continue;
      }
      own.bone = static_cast<int>(clip_.bones.size());
      bone_nodes_.push_back(n);
      const std::string name = printable(trimmed(own.name()));
      const std::string lower = lower_case(name);
      const bool is_end = children[n] == 0 && parent >= 0 &&
                          (lower.ends_with("_end") || lower.ends_with("_endsite"));
      clip_.bones.push_back({is_end         ? clip_.bones[parent].name + "/end"
                             : name.empty() ? fmt::format("joint{}", own.bone)
                                            : name,
                             parent,
                             {},
                             is_end});
      levels.push_back(parent < 0 ? 1 : levels[parent] + (is_end ? 0 : 1));
    }
    if (std::ranges::count(clip_.bones, false, &Bone::end_site) > kMaxBones ||
        std::ranges::max(levels) > kMaxLevels) {
      throw InputError("{}: the skeleton is over the limit of {} bones or {} levels; export fewer",
                       clip_.path, grouped(kMaxBones), kMaxLevels);
    }
  }

  /// Whether it stays still at the origin, and moves no skin.
  bool holds_only(std::size_t n) const {
    const Placement first = place_nodes(0)[n];
    return !nodes_[n].is_joint && first.position.isZero(1e-6) && scene::is_still(nodes_[n].channel);
  }

  void fill_tracks() {
    const Pose rest = place_nodes(-1);
    const auto parent_node = [&](const Bone& bone) { return bone_nodes_[bone.parent]; };
    clip_.tracks.resize(clip_.bones.size());
    double size = 0;
    for (std::size_t b = 0; b < clip_.bones.size(); ++b) {
      Bone& bone = clip_.bones[b];
      Eigen::Map<Vector> offset(bone.offset.data());
      offset = rest[bone_nodes_[b]].position;
      if (bone.parent >= 0) {
        offset -= rest[parent_node(bone)].position;
        size = std::max(size, offset.norm());
      }
    }
    std::vector<bool> moves(clip_.bones.size());
    for (int row = 0; row < clip_.rows; ++row) {
      Pose pose = place_nodes(row);
      for (std::size_t n = 0; n < pose.size(); ++n) {
        pose[n].rotation *= rest[n].rotation.conjugate();
      }
      for (std::size_t b = 0; b < clip_.bones.size(); ++b) {
        const Bone& bone = clip_.bones[b];
        const Placement& own = pose[bone_nodes_[b]];
        const Placement local = bone.parent < 0 ? own : pose[parent_node(bone)].inverse() * own;
        for (int i = 0; i < 4 && !bone.end_site; ++i) {
          clip_.tracks[b].rotation[i].push_back(
              static_cast<float>(local.rotation.coeffs()[(i + 3) % 4]));
          if (i < 3) {
            clip_.tracks[b].position[i].push_back(static_cast<float>(local.position[i]));
          }
        }
        moves[b] = moves[b] || bone.parent < 0 ||
                   (local.position - Vector(bone.offset.data())).norm() > 1e-4 * size;
      }
    }
    for (std::size_t b = 0; b < moves.size(); ++b) {
      if (!moves[b]) {
        clip_.tracks[b].position = {};
      }
    }
  }

  const aiScene& scene_;
  Clip clip_;
  std::vector<Node> nodes_;  // parents first
  std::vector<std::size_t> bone_nodes_;
  scene::Rows times_;
};

}  // namespace

Clip read_scene(const std::string& path, const std::string& animation, double frame_time) {
  Assimp::Importer importer;
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_READ_MATERIALS, false);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_READ_TEXTURES, false);
  const aiScene* scene = importer.ReadFile(path, 0);
  if (scene == nullptr || scene->mRootNode == nullptr) {
    throw InputError(
        "{}: Assimp cannot read it: {}; export it again, as FBX 2011 or later or as glTF 2", path,
        printable(trimmed(std::string_view(importer.GetErrorString()).substr(0, 300))));
  }
  return SceneReader(*scene, path).read(animation, frame_time);
}

}  // namespace tumble
