#include "host/import/fbx_gltf/gltf_keys.h"

#include <algorithm>

namespace tumble::gltf {
namespace {

using game::Curve;
using Value = Eigen::Vector4d;  // a vector and a zero, or a quaternion's x, y, z and w

enum Property { kTranslation, kRotation, kScale, kPropertyCount };
constexpr const char* kPropertyNames[] = {"translation", "rotation", "scale"};

using Properties = std::array<Value, kPropertyCount>;

Properties properties_of(const tinygltf::Node& node) {
  Properties all{Value::Zero(), Value::UnitW(), Value(1, 1, 1, 0)};
  if (node.matrix.size() == 16) {
    const game::Transform whole = shown_transform(node);
    all[kTranslation].head<3>() = whole.translation();
    all[kRotation] = game::rotation_of(whole).coeffs();
    all[kScale].head<3>() = whole.linear().colwise().norm();
    all[kScale].z() *= whole.linear().determinant() < 0 ? -1 : 1;
  }
  const std::vector<double>* given[] = {&node.translation, &node.rotation, &node.scale};
  for (int p = 0; p < kPropertyCount; ++p) {
    std::copy_n(given[p]->begin(), std::min<std::size_t>(given[p]->size(), 4), all[p].data());
  }
  return all;
}

game::Transform composed(const Properties& all) {
  game::Transform whole;
  return whole.fromPositionOrientationScale(
      all[kTranslation].head<3>(), Rotation(all[kRotation]).normalized(), all[kScale].head<3>());
}

class Sampler {
 public:
  Sampler(const File& file, const tinygltf::AnimationSampler& source, bool is_rotation)
      : is_rotation_(is_rotation),
        shape_(source.interpolation == "STEP"          ? Curve::kStep
               : source.interpolation == "CUBICSPLINE" ? Curve::kCubic
                                                       : Curve::kLinear),
        times_(file.numbers(source.input, 1)),
        values_(file.numbers(source.output, width())) {
    if (times_.empty() || !std::ranges::is_sorted(times_) ||
        values_.size() < times_.size() * width() * (shape_ == Curve::kCubic ? 3 : 1)) {
      file.refuse(fmt::format("the times in accessor {} are out of order, or outnumber the keys",
                              source.input));
    }
  }

  Curve curve(int node) const {
    bool varies = false;
    for (std::size_t k = 1; k < times_.size(); ++k) {
      varies = varies || !(value(k) - value(0)).isZero(1e-5);
    }
    return {node, times_, varies, shape_};
  }

  Value at(double time) const {
    const std::size_t next = std::ranges::upper_bound(times_, time) - times_.begin();
    if (next == 0 || next == times_.size() || shape_ == Curve::kStep) {
      return value(next == 0 ? 0 : next - 1);
    }
    const Value from = value(next - 1);
    const Value to = value(next);
    const double gap = times_[next] - times_[next - 1];
    const double t = (time - times_[next - 1]) / gap;
    if (shape_ == Curve::kCubic) {
      // A Hermite spline. Each key is stored between its tangents in and out.
      return from + t * t * (3 - 2 * t) * (to - from) +
             gap * t * (1 - t) * ((1 - t) * stored(3 * next - 1) - t * stored(3 * next));
    }
    return is_rotation_ ? Rotation(from).normalized().slerp(t, Rotation(to).normalized()).coeffs()
                        : Value(from + t * (to - from));
  }

 private:
  int width() const { return is_rotation_ ? 4 : 3; }
  Value stored(std::size_t index) const {
    const double* own = &values_[index * width()];
    return {own[0], own[1], own[2], is_rotation_ ? own[3] : 0};
  }
  Value value(std::size_t key) const { return stored(shape_ == Curve::kCubic ? 3 * key + 1 : key); }

  bool is_rotation_;
  Curve::Interpolation shape_;
  std::vector<double> times_, values_;
};

struct KeyedNode {
  Properties shown;
  std::array<std::optional<Sampler>, kPropertyCount> samplers = {};
};

/// Calls `visit` with each channel that translates, rotates or scales a node, and its sampler.
template <class Visit>
void for_each_channel(const File& file, const tinygltf::Animation& animation, const Visit& visit) {
  for (const tinygltf::AnimationChannel& channel : animation.channels) {
    const auto property = std::ranges::find(kPropertyNames, channel.target_path) - kPropertyNames;
    if (property < kPropertyCount && channel.target_node >= 0) {
      visit(channel.target_node, property, file.at(animation.samplers, channel.sampler, "sampler"));
    }
  }
}

game::Keys keys_of(const PlacedFile& placed, const tinygltf::Animation& animation) {
  const File& file = placed.file;
  game::Keys keys;
  std::map<int, KeyedNode> keyed;
  for_each_channel(file, animation, [&](int node, auto property, const auto& source) {
    const Properties shown = properties_of(file.at(file.model().nodes, node, "node"));
    KeyedNode& own = keyed.try_emplace(placed.place[node], KeyedNode{shown}).first->second;
    keys.curves.push_back(own.samplers[property]
                              .emplace(file, source, property == kRotation)
                              .curve(placed.place[node]));
  });
  keys.evaluate = [keyed = std::move(keyed)](int node, double time) {
    const KeyedNode& own = keyed.at(node);
    Properties all = own.shown;
    for (int p = 0; p < kPropertyCount; ++p) {
      all[p] = own.samplers[p] ? own.samplers[p]->at(time) : all[p];
    }
    return composed(all);
  };
  return keys;
}

}  // namespace

game::Transform shown_transform(const tinygltf::Node& node) {
  return node.matrix.size() == 16 ? game::Transform(Eigen::Matrix4d(node.matrix.data()))
                                  : composed(properties_of(node));
}

game::Take to_take(const std::shared_ptr<const PlacedFile>& placed,
                   const tinygltf::Animation& animation) {
  game::Take take{animation.name};
  const File& file = placed->file;
  for_each_channel(file, animation, [&](int, auto, const tinygltf::AnimationSampler& sampler) {
    take.key_count += file.at(file.model().accessors, sampler.input, "accessor").count;
  });
  take.load = [placed, &animation] { return keys_of(*placed, animation); };
  return take;
}

}  // namespace tumble::gltf
