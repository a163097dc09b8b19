// Writes FBX by hand, since ufbx only reads, and since engines need Euler tracks with no jumps.
#include <algorithm>
#include <map>

#include "host/core/version.h"
#include "host/export/writers/fbx_records.h"
#include "host/export/writers/writers.h"
#include "host/motion/euler.h"

namespace tumble {
namespace {

class FbxWriter {
 public:
  explicit FbxWriter(const Animation& animation) : animation_(animation) {
    for (int key = 0; key < animation.keys(); ++key) {
      times_.push_back(std::llround(key * fbx::kTicksPerSecond / animation.fps));
    }
  }

  std::string write(const Skin& skin, const Skin& scenery) {
    add_header();
    add_settings();
    fbx::Record& documents = file_.add("Documents");
    documents.add("Count", 1);
    fbx::Record& scene = documents.add("Document", ++last_id_, "Scene", "Scene");
    scene.add("Properties70").property("ActiveAnimStackName", "KString", "", "", animation_.name);
    scene.add("RootNode", kRootId);
    file_.add("References");
    fbx::Record& definitions = file_.add("Definitions");
    objects_ = &file_.add("Objects");
    connections_ = &file_.add("Connections");

    const Id layer = add_take();
    for (int b = 0; b < std::ssize(animation_.bones); ++b) {
      add_bone(b, layer);
    }
    add_skinned_mesh(skin);
    if (!scenery.corners.empty()) {
      add_mesh(scenery, "Scene");
    }

    definitions.add("Version", 100);
    definitions.add("Count", static_cast<int>(last_id_ - kFirstId));
    for (const auto& [kind, count] : counts_) {
      definitions.add("ObjectType", kind).add("Count", count);
    }
    return file_.to_file();
  }

 private:
  using Id = std::int64_t;
  static constexpr Id kRootId = 0, kFirstId = 1000;
  static constexpr double kCentimetres = 100;

  /// Adds an object, and leaves its id in `last_id_`.
  fbx::Record& add_object(const char* kind, const std::string& name, const char* type,
                          const char* subtype) {
    ++counts_[kind];
    return objects_->add(kind, ++last_id_, name + '\0' + '\1' + type, subtype);
  }

  void connect(Id child, Id parent) { connections_->add("C", "OO", child, parent); }

  static std::vector<double> translation_matrix(const Vector& metres) {
    const Vector by = metres * kCentimetres;
    return {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, by.x(), by.y(), by.z(), 1};
  }

  void add_header() {
    fbx::Record& header = file_.add("FBXHeaderExtension");
    header.add("FBXHeaderVersion", 1003);
    header.add("FBXVersion", fbx::kVersion);
    header.add("EncryptionType", 0);
    header.add("Creator", kSoftware);
    file_.add_identity();
    file_.add("Creator", kSoftware);
  }

  void add_settings() {
    // The rates that have a number of their own. Any other is "custom".
    const std::map<double, int> modes{{120, 1}, {100, 2}, {60, 3},    {50, 4},  {48, 5}, {30, 6},
                                      {25, 10}, {24, 11}, {1000, 12}, {96, 15}, {72, 16}};
    const auto mode = modes.find(animation_.fps);
    fbx::Record& settings = file_.add("GlobalSettings");
    settings.add("Version", 1000);
    fbx::Record& properties = settings.add("Properties70");
    for (const auto& [name, value] : {std::pair("UpAxis", 1),
                                      {"UpAxisSign", 1},
                                      {"FrontAxis", 2},
                                      {"FrontAxisSign", 1},
                                      {"CoordAxis", 0},
                                      {"CoordAxisSign", 1}}) {
      properties.property(name, "int", "Integer", "", value);
    }
    properties.property("UnitScaleFactor", "double", "Number", "", 1.0);
    properties.property("OriginalUnitScaleFactor", "double", "Number", "", 1.0);
    properties.property("TimeMode", "enum", "", "", mode == modes.end() ? 14 : mode->second);
    properties.property("TimeSpanStart", "KTime", "Time", "", times_.front());
    properties.property("TimeSpanStop", "KTime", "Time", "", times_.back());
    properties.property("CustomFrameRate", "double", "Number", "", animation_.fps);
    counts_["GlobalSettings"] = 1;
  }

  /// Adds the take, and returns the id of its layer.
  Id add_take() {
    fbx::Record& properties =
        add_object("AnimationStack", animation_.name, "AnimStack", "").add("Properties70");
    properties.property("LocalStop", "KTime", "Time", "", times_.back());
    properties.property("ReferenceStop", "KTime", "Time", "", times_.back());
    add_object("AnimationLayer", animation_.name, "AnimLayer", "");
    connect(last_id_, last_id_ - 1);

    fbx::Record& takes = file_.add("Takes");
    takes.add("Current", animation_.name);
    fbx::Record& take = takes.add("Take", animation_.name);
    take.add("LocalTime", times_.front(), times_.back());
    take.add("ReferenceTime", times_.front(), times_.back());
    return last_id_;
  }

  /// Adds a model, and returns its properties.
  fbx::Record& add_model(const std::string& name, const char* subtype, Id parent) {
    fbx::Record& model = add_object("Model", name, "Model", subtype);
    connect(last_id_, parent);
    model.add("Version", 232);
    fbx::Record& properties = model.add("Properties70");
    properties.property("DefaultAttributeIndex", "int", "Integer", "", 0);
    properties.property("InheritType", "enum", "", "", 1);
    model.add("Shading", true);
    model.add("Culling", "CullingOff");
    return properties;
  }

  void add_bone(int b, Id layer) {
    const Bone& bone = animation_.bones[b];
    const EulerTrack angles = to_euler_track(animation_.tracks[b], {2, 1, 0});
    // FBX names an order by the axis that is applied first, which is the product's last factor.
    constexpr EulerOrder kOrders[] = {{2, 1, 0}, {1, 2, 0}, {0, 2, 1},
                                      {2, 0, 1}, {1, 0, 2}, {0, 1, 2}};
    const auto order = static_cast<int>(std::ranges::find(kOrders, angles.order) - kOrders);
    const Vector offset = Vector(bone.offset.data()) * kCentimetres;
    fbx::Record& properties =
        add_model(bone.name, "LimbNode", bone.parent < 0 ? kRootId : bones_[bone.parent]);
    bones_.push_back(last_id_);
    properties.property("RotationActive", "bool", "", "", 1);
    properties.property("RotationOrder", "enum", "", "", order);
    properties.property("Lcl Translation", "Lcl Translation", "", "A", offset.x(), offset.y(),
                        offset.z());
    properties.property("Lcl Rotation", "Lcl Rotation", "", "A", 0.0, 0.0, 0.0);
    properties.property("Lcl Scaling", "Lcl Scaling", "", "A", 1.0, 1.0, 1.0);
    add_object("NodeAttribute", bone.name, "NodeAttribute", "LimbNode")
        .add("TypeFlags", "Skeleton");
    connect(last_id_, bones_[b]);
    if (bone.end_site) {
      return;
    }
    std::array<std::vector<float>, 3> positions;
    std::array<std::vector<float>, 3> rotations;
    for (int key = 0; key < animation_.keys(); ++key) {
      for (int i = 0; i < 3; ++i) {
        positions[i].push_back(
            static_cast<float>(animation_.tracks[b][key].position[i] * kCentimetres));
        rotations[angles.order[i]].push_back(static_cast<float>(angles.degrees[key][i]));
      }
    }
    const std::vector<float> ones(animation_.keys(), 1);
    add_curves("T", "Lcl Translation", positions, bones_[b], layer);
    add_curves("R", "Lcl Rotation", rotations, bones_[b], layer);
    add_curves("S", "Lcl Scaling", {ones, ones, ones}, bones_[b], layer);
  }

  void add_curves(const char* name, const char* property,
                  const std::array<std::vector<float>, 3>& values, Id bone, Id layer) {
    constexpr int kLinear = 4;
    fbx::Record& defaults =
        add_object("AnimationCurveNode", name, "AnimCurveNode", "").add("Properties70");
    const Id node = last_id_;
    connect(node, layer);
    connections_->add("C", "OP", node, bone, property);
    for (int i = 0; i < 3; ++i) {
      const std::string axis = std::string("d|") + "XYZ"[i];
      defaults.property(axis.c_str(), "Number", "", "A", double{values[i][0]});
      fbx::Record& curve = add_object("AnimationCurve", "", "AnimCurve", "");
      connections_->add("C", "OP", last_id_, node, axis);
      curve.add("Default", double{values[i][0]});
      curve.add("KeyVer", 4008);
      curve.add("KeyTime", times_);
      curve.add("KeyValueFloat", values[i]);
      curve.add("KeyAttrFlags", std::vector{kLinear});
      curve.add("KeyAttrDataFloat", std::vector<float>(4));
      curve.add("KeyAttrRefCount", std::vector{animation_.keys()});
    }
  }

  void add_geometry(const Skin& skin, const char* name) {
    std::vector<double> positions;
    std::vector<double> normals;
    std::vector<int> corners;
    for (const Vector& position : skin.positions) {
      for (int i = 0; i < 3; ++i) {
        positions.push_back(position[i] * kCentimetres);
      }
    }
    for (const std::uint32_t corner : skin.corners) {
      // FBX marks a polygon's last corner by inverting its bits.
      corners.push_back(static_cast<int>(corners.size() % 3 == 2 ? ~corner : corner));
      normals.insert(normals.end(), skin.normals[corner].data(), skin.normals[corner].data() + 3);
    }
    fbx::Record& geometry = add_object("Geometry", name, "Geometry", "Mesh");
    geometry.add("GeometryVersion", 124);
    geometry.add("Vertices", positions);
    geometry.add("PolygonVertexIndex", corners);
    fbx::Record& element = geometry.add("LayerElementNormal", 0);
    element.add("Version", 101);
    element.add("Name", "");
    element.add("MappingInformationType", "ByPolygonVertex");
    element.add("ReferenceInformationType", "Direct");
    element.add("Normals", normals);
    fbx::Record& layer = geometry.add("Layer", 0);
    layer.add("Version", 100);
    fbx::Record& used = layer.add("LayerElement");
    used.add("Type", "LayerElementNormal");
    used.add("TypedIndex", 0);
  }

  /// Returns the model's id, and leaves the geometry's in `last_id_`.
  Id add_mesh(const Skin& skin, const char* name) {
    add_model(name, "Mesh", kRootId);
    const Id model = last_id_;
    add_geometry(skin, name);
    connect(last_id_, model);
    return model;
  }

  void add_skinned_mesh(const Skin& skin) {
    const Id model = add_mesh(skin, "Ragdoll");
    add_object("Deformer", "Ragdoll", "Deformer", "Skin").add("Version", 101);
    const Id deformer = last_id_;
    connect(deformer, deformer - 1);

    const Pose rest = animation_.rest_pose();
    fbx::Record& pose = add_object("Pose", "Rest", "Pose", "BindPose");
    pose.add("Type", "BindPose");
    pose.add("Version", 100);
    pose.add("NbPoseNodes", static_cast<int>(rest.size()) + 1);
    const auto bind = [&](Id node, const Vector& place) {
      fbx::Record& entry = pose.add("PoseNode");
      entry.add("Node", node);
      entry.add("Matrix", translation_matrix(place));
    };
    bind(model, Vector::Zero());
    for (int b = 0; b < std::ssize(rest); ++b) {
      bind(bones_[b], rest[b].position);
      std::vector<int> vertices;
      for (int v = 0; v < std::ssize(skin.bones); ++v) {
        if (skin.bones[v] == b) {
          vertices.push_back(v);
        }
      }
      fbx::Record& cluster =
          add_object("Deformer", animation_.bones[b].name, "SubDeformer", "Cluster");
      connect(last_id_, deformer);
      connect(bones_[b], last_id_);
      cluster.add("Version", 100);
      if (!vertices.empty()) {
        cluster.add("Indexes", vertices);
        cluster.add("Weights", std::vector<double>(vertices.size(), 1));
      }
      cluster.add("Transform", translation_matrix(-rest[b].position));
      cluster.add("TransformLink", translation_matrix(rest[b].position));
    }
  }

  const Animation& animation_;
  std::vector<std::int64_t> times_;
  fbx::Record file_;
  fbx::Record *objects_ = nullptr, *connections_ = nullptr;
  Id last_id_ = kFirstId;
  std::vector<Id> bones_;
  std::map<std::string, int> counts_;
};

}  // namespace

std::string to_fbx(const Animation& animation, const Skin& skin, const Skin& scenery) {
  return FbxWriter(animation).write(skin, scenery);
}

}  // namespace tumble
