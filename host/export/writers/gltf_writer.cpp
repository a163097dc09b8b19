#include <tiny_gltf.h>

#include <sstream>

#include "host/core/bytes.h"
#include "host/core/text.h"
#include "host/core/version.h"
#include "host/export/writers/writers.h"

namespace tumble {
namespace {

class GlbWriter {
 public:
  std::string write(const Animation& animation, const Skin& skin, const Skin& scenery) {
    model_.asset.generator = kSoftware;
    add_skeleton(animation);
    bind_to_bones(add_mesh(skin, "Ragdoll", {0.8, 0.45, 0.2, 1}), skin);
    if (!scenery.corners.empty()) {
      add_mesh(scenery, "Scene", {0.45, 0.5, 0.6, 1});
      model_.scenes[0].nodes.push_back(static_cast<int>(model_.nodes.size()));
      model_.nodes.emplace_back().name = "Scene";
      model_.nodes.back().mesh = 1;
    }
    add_tracks(animation);
    to_offset(buffer_.size(), "glTF");
    model_.buffers.emplace_back().data.assign(buffer_.begin(), buffer_.end());
    std::ostringstream bytes;
    tinygltf::TinyGLTF().WriteGltfSceneToStream(&model_, bytes, false, true);
    return std::move(bytes).str();
  }

 private:
  static void add(std::vector<float>& all, const auto& numbers) {
    for (int i = 0; i < numbers.size(); ++i) {
      all.push_back(static_cast<float>(numbers(i)));
    }
  }

  template <class T>
  int accessor(const std::vector<T>& values, int type, int target = 0) {
    tinygltf::Accessor& entry = model_.accessors.emplace_back();
    const int width = tinygltf::GetNumComponentsInType(type);
    entry.bufferView = static_cast<int>(model_.bufferViews.size());
    entry.componentType = std::is_same_v<T, float> ? TINYGLTF_COMPONENT_TYPE_FLOAT
                          : sizeof(T) == 4         ? TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT
                                                   : TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT;
    entry.count = values.size() / width;
    entry.type = type;
    // Times and positions must give their bounds.
    if (std::is_same_v<T, float> && width <= 3) {
      entry.minValues.assign(values.begin(), values.begin() + width);
      entry.maxValues = entry.minValues;
      for (std::size_t i = 0; i < values.size(); ++i) {
        entry.minValues[i % width] = std::min<double>(entry.minValues[i % width], values[i]);
        entry.maxValues[i % width] = std::max<double>(entry.maxValues[i % width], values[i]);
      }
    }
    tinygltf::BufferView& view = model_.bufferViews.emplace_back();
    view.buffer = 0;
    view.byteOffset = buffer_.size();
    view.byteLength = values.size() * sizeof(T);
    view.target = target;
    put_all<T>(buffer_, values);
    return entry.bufferView;
  }

  /// The bones are the first nodes. A skin needs one root, so they hang from a node after them.
  void add_skeleton(const Animation& animation) {
    const int count = static_cast<int>(animation.bones.size());
    std::vector<tinygltf::Node>& nodes = model_.nodes;
    nodes.resize(count + 2);
    nodes[count].name = "Armature";
    nodes[count + 1].name = "Ragdoll";
    nodes[count + 1].mesh = nodes[count + 1].skin = 0;
    tinygltf::Skin& skin = model_.skins.emplace_back();
    const Pose rest = animation.rest_pose();
    std::vector<float> unbinding;
    for (int b = 0; b < count; ++b) {
      const Bone& bone = animation.bones[b];
      nodes[b].name = as_utf8(bone.name);
      nodes[b].translation.assign(bone.offset.begin(), bone.offset.end());
      nodes[bone.parent < 0 ? count : bone.parent].children.push_back(b);
      skin.joints.push_back(b);
      add(unbinding, Eigen::Affine3d(Eigen::Translation3d(-rest[b].position)).matrix());
    }
    skin.inverseBindMatrices = accessor(unbinding, TINYGLTF_TYPE_MAT4);
    model_.scenes.emplace_back().nodes = {count, count + 1};
    model_.defaultScene = 0;
  }

  tinygltf::Primitive& add_mesh(const Skin& skin, const char* name, std::vector<double> colour) {
    std::vector<float> positions;
    std::vector<float> normals;
    for (std::size_t v = 0; v < skin.bones.size(); ++v) {
      add(positions, skin.positions[v]);
      add(normals, skin.normals[v]);
    }
    tinygltf::Mesh& mesh = model_.meshes.emplace_back();
    tinygltf::Primitive& part = mesh.primitives.emplace_back();
    part.attributes = {{"POSITION", accessor(positions, TINYGLTF_TYPE_VEC3, kVertices)},
                       {"NORMAL", accessor(normals, TINYGLTF_TYPE_VEC3, kVertices)}};
    part.indices =
        accessor(skin.corners, TINYGLTF_TYPE_SCALAR, TINYGLTF_TARGET_ELEMENT_ARRAY_BUFFER);
    part.material = static_cast<int>(model_.materials.size());
    part.mode = TINYGLTF_MODE_TRIANGLES;
    tinygltf::Material& material = model_.materials.emplace_back();
    mesh.name = material.name = name;
    material.pbrMetallicRoughness.baseColorFactor = std::move(colour);
    material.pbrMetallicRoughness.metallicFactor = 0;
    return part;
  }

  void bind_to_bones(tinygltf::Primitive& part, const Skin& skin) {
    std::vector<float> weights;
    std::vector<std::uint16_t> joints;
    for (const int bone : skin.bones) {
      weights.insert(weights.end(), {1, 0, 0, 0});
      joints.insert(joints.end(), {static_cast<std::uint16_t>(bone), 0, 0, 0});
    }
    part.attributes["JOINTS_0"] = accessor(joints, TINYGLTF_TYPE_VEC4, kVertices);
    part.attributes["WEIGHTS_0"] = accessor(weights, TINYGLTF_TYPE_VEC4, kVertices);
  }

  void add_tracks(const Animation& animation) {
    std::vector<float> times(animation.keys());
    for (int key = 0; key < animation.keys(); ++key) {
      times[key] = static_cast<float>(key / animation.fps);
    }
    const int input = accessor(times, TINYGLTF_TYPE_SCALAR);
    tinygltf::Animation& take = model_.animations.emplace_back();
    take.name = animation.name;
    const auto add_channel = [&](int bone, const char* path, int output) {
      tinygltf::AnimationChannel& channel = take.channels.emplace_back();
      channel.sampler = static_cast<int>(take.samplers.size());
      channel.target_node = bone;
      channel.target_path = path;
      tinygltf::AnimationSampler& sampler = take.samplers.emplace_back();
      sampler.input = input;
      sampler.output = output;
    };
    for (int b = 0; b < std::ssize(animation.bones); ++b) {
      std::vector<float> positions;
      std::vector<float> rotations;
      Eigen::Vector4d last = Rotation::Identity().coeffs();
      for (const Placement& key : animation.tracks[b]) {
        last = key.rotation.coeffs().normalized() * (key.rotation.coeffs().dot(last) < 0 ? -1 : 1);
        add(positions, key.position);
        add(rotations, last);
      }
      if (!animation.bones[b].end_site) {
        add_channel(b, "translation", accessor(positions, TINYGLTF_TYPE_VEC3));
        add_channel(b, "rotation", accessor(rotations, TINYGLTF_TYPE_VEC4));
      }
    }
  }

  static constexpr int kVertices = TINYGLTF_TARGET_ARRAY_BUFFER;

  tinygltf::Model model_;
  std::string buffer_;
};

}  // namespace

std::string to_glb(const Animation& animation, const Skin& skin, const Skin& scenery) {
  return GlbWriter().write(animation, skin, scenery);
}

}  // namespace tumble
