#include "host/job/rig_file.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <span>

#include "host/core/error.h"
#include "host/core/files.h"
#include "host/core/hash.h"
#include "host/core/text.h"
#include "host/job/value.h"
#include "host/model/humanoid.h"
#include "host/model/joint_range.h"

namespace tumble {
namespace {

constexpr std::uintmax_t kMaxRigBytes = std::uintmax_t{4} << 20;
constexpr Range kPlace{-100, 100};
constexpr Range kSize{1e-5, 100};
constexpr Range kGain{0, 1e12};

constexpr const char* kRigHeading =
    R"(# A ragdoll for Tumble. Edit it, and use it with `tumble run --rig FILE`.
# Units are SI, but angles are in degrees. A rotation is its axis times its angle. Vectors are in the
# body's frame, and an anchor is in its parent's. A body's centre of mass and inertia follow from its
# shapes, unless it gives `com = [x, y, z]` or `inertia = [xx, yy, zz, xy, xz, yz]`.
)";

/// Rounds to a micrometre or a millionth of a degree, to keep the file readable.
std::string list_text(std::span<const double> values, double scale = 1) {
  std::vector<std::string> texts;
  for (const double value : values) {
    texts.push_back(fmt::format("{:.9g}", std::round(value * scale * 1e6) / 1e6 + 0.0));
  }
  return "[" + joined(texts) + "]";
}

std::string list_text(const Vector& v) { return list_text(std::span(v.data(), 3)); }
std::string list_text(const Rotation& q) {
  return list_text(Vector(to_rotation_vector(q) / kDegree));
}

std::string joint_text(const Ragdoll& ragdoll, const Body& body) {
  std::string text = fmt::format(
      "parent = {}\njoint = \"{}\"\nanchor = {}\nparent_frame = {}\nchild_frame = {}\n",
      toml_text(ragdoll.bodies[body.parent].name), name(body.joint), list_text(body.anchor),
      list_text(body.parent_frame), list_text(body.child_frame));
  if (body.joint == Joint::kFixed) {
    return text;
  }
  if (!has_limits(body)) {
    text += "limits = false\n";
  } else {
    text += body.joint == Joint::kBall
                ? fmt::format("swing_limit = {}\n", list_text(body.swing_limit, 1 / kDegree))
                : "";
    text += fmt::format("twist_limit = {}\n", list_text(body.twist_limit, 1 / kDegree));
  }
  return text + fmt::format("damping = {:.7g}\nkp = {:.7g}\nkd = {:.7g}\ntorque_cap = {:.7g}\n",
                            body.damping, body.kp, body.kd, body.torque_cap);
}

/// Nothing, if the centre of mass is that of the body's shapes.
std::string com_text(const Ragdoll& ragdoll, int b) {
  Ragdoll solid = ragdoll;
  set_mass(solid, b, 1);
  const Vector& com = ragdoll.bodies[b].com;
  return (com - solid.bodies[b].com).norm() < 1e-6 ? "" : "com = " + list_text(com) + "\n";
}

std::size_t size_count(ShapeType type) { return static_cast<std::size_t>(type) + 1; }

class RigReader {
 public:
  RigReader(const Value& file, RigAsset& asset)
      : file_(file), asset_(asset), ragdoll_(asset.ragdoll) {}

  void read() {
    const Value format = file_.required("format");
    if (format.node().value_or(std::string()) != "tumble-rig") {
      format.refuse("\"tumble-rig\"");
    }
    if (const Value version = file_.required("version");
        version.whole_number(1, 1 << 30) > kRigFileVersion) {
      version.fail(fmt::format("this program reads rig files up to version {}; update Tumble",
                               kRigFileVersion));
    }
    file_.allow_only({"format", "version", "kind", "exclude", "body"});
    asset_.is_humanoid = file_.required("kind").choice({"general", "humanoid"}) == 1;
    const Value bodies = file_.required("body");
    std::ranges::for_each(bodies.tables(), [&](const Value& body) { read_body(body); });
    if (names_.empty() || (asset_.is_humanoid && names_.size() != humanoid::kPartCount)) {
      bodies.fail(
          "a humanoid needs all its 16 bodies, and any other rig at least one; add those that are "
          "missing");
    }
    if (const std::optional<Value> exclude = file_.optional("exclude")) {
      std::ranges::for_each(exclude->items(), [&](const Value& pair) { read_exclusion(pair); });
    }
    ragdoll_.rig = asset_.is_humanoid && humanoid::has_usual_layout(ragdoll_)
                       ? humanoid::kRig
                       : layout_name(ragdoll_);
  }

 private:
  static Vector vector(const Value& value, Range range) {
    return Vector(value.numbers(3, range).data());
  }

  static Rotation rotation(const Value& table, const char* key) {
    const std::optional<Value> value = table.optional(key);
    return value ? from_rotation_vector(vector(*value, {-360, 360}) * kDegree)
                 : Rotation::Identity();
  }

  int body_index(const Value& value) const {
    const auto found = std::ranges::find(names_, value.text());
    if (found == names_.end()) {
      value.fail(fmt::format("no body above is named \"{}\"; the nearest is \"{}\"",
                             excerpt(value.text()), excerpt(nearest(value.text(), names_))));
    }
    return static_cast<int>(found - names_.begin());
  }

  void read_body(const Value& table) {
    const int b = static_cast<int>(names_.size());
    if (b == kernel::kMaxBodies) {
      table.fail(
          fmt::format("this is over the limit of {} bodies; remove some", kernel::kMaxBodies));
    }
    table.allow_only({"name", "bone", "mass", "com", "inertia", "shapes", "parent", "joint",
                      "anchor", "parent_frame", "child_frame", "limits", "swing_limit",
                      "twist_limit", "damping", "kp", "kd", "torque_cap"});
    Body& body = ragdoll_.bodies.emplace_back();
    const Value name = table.required("name");
    body.name = name.text();
    if (body.name.empty() || body.name != printable(body.name) ||
        std::ranges::count(names_, body.name) > 0) {
      name.refuse("a name that no other body has");
    }
    if (b > 0) {
      read_joint(table, body);
    } else if (const std::optional<Value> parent = table.optional("parent")) {
      parent->fail("the first body is the root, and can have no parent; put the root first");
    }
    if (asset_.is_humanoid && (b >= humanoid::kPartCount || body.name != humanoid::kNames[b] ||
                               body.parent != humanoid::kParents[b])) {
      name.fail(
          "a humanoid's bodies keep their names, order and parents; for others, start from "
          "`tumble rig --rig general`");
    }
    if (asset_.is_humanoid && table.optional("bone")) {
      table.required("bone").fail(
          "a humanoid finds its own bones; to choose them, set clip.bones in the job");
    }
    asset_.bones.push_back(asset_.is_humanoid ? "" : table.optional("bone").value_or(name).text());
    names_.push_back(body.name);
    const Value shapes = table.required("shapes");
    if (shapes.tables().empty()) {
      shapes.refuse("at least one shape");
    }
    std::ranges::for_each(shapes.tables(), [&](const Value& shape) { read_shape(shape, b); });
    read_mass(table, b);
  }

  void read_joint(const Value& table, Body& body) const {
    body.parent = body_index(table.required("parent"));
    constexpr Joint kJoints[] = {Joint::kBall, Joint::kHinge, Joint::kFixed};
    body.joint = kJoints[table.required("joint").choice({"ball", "hinge", "fixed"})];
    body.anchor = vector(table.required("anchor"), kPlace);
    body.parent_frame = rotation(table, "parent_frame");
    body.child_frame = rotation(table, "child_frame");
    if (body.joint == Joint::kFixed) {
      return;
    }
    if (const std::optional<Value> limits = table.optional("limits");
        limits && !limits->boolean()) {
      remove_limits(body);
    } else {
      read_limits(table, body);
    }
    body.damping = table.required("damping").number(kGain);
    body.kp = table.required("kp").number(kGain);
    body.kd = table.required("kd").number(kGain);
    body.torque_cap = table.required("torque_cap").number(kGain);
  }

  static void read_limits(const Value& table, Body& body) {
    if (body.joint == Joint::kBall) {
      const std::vector<double> swing =
          table.required("swing_limit").numbers(2, {1, std::round(kWidestSwing / kDegree)});
      body.swing_limit = {swing[0] * kDegree, swing[1] * kDegree};
    }
    const Value range = table.required("twist_limit");
    const double widest = std::round(kWidestTwist / kDegree);
    const std::vector<double> twist = range.numbers(2, {-widest, widest});
    if (twist[0] > twist[1]) {
      range.refuse("the lower end and then the higher");
    }
    body.twist_limit = {twist[0] * kDegree, twist[1] * kDegree};
  }

  void read_shape(const Value& table, int b) {
    if (ragdoll_.shapes.size() == kernel::kMaxShapes) {
      table.fail(
          fmt::format("this is over the limit of {} shapes; remove some", kernel::kMaxShapes));
    }
    table.allow_only({"type", "size", "position", "rotation"});
    Shape& shape = ragdoll_.shapes.emplace_back();
    shape.body = b;
    shape.type = ShapeType(table.required("type").choice({"sphere", "capsule", "box"}));
    const Value size = table.required("size");
    std::ranges::copy(size.numbers(size_count(shape.type), {0, kSize.high}), shape.size.begin());
    if ((shape.type == ShapeType::kBox ? shape.size.minCoeff() : shape.size[0]) < kSize.low) {
      size.refuse("more than zero");
    }
    shape.position = vector(table.required("position"), kPlace);
    shape.rotation = rotation(table, "rotation");
  }

  void read_mass(const Value& table, int b) {
    set_mass(ragdoll_, b, table.required("mass").number({1e-6, 1e7}));
    Body& body = ragdoll_.bodies[b];
    if (const std::optional<Value> com = table.optional("com")) {
      body.com = vector(*com, kPlace);
    }
    if (const std::optional<Value> inertia = table.optional("inertia")) {
      const std::vector<double> i = inertia->numbers(6, {-1e12, 1e12});
      body.inertia = Matrix{{i[0], i[3], i[4]}, {i[3], i[1], i[5]}, {i[4], i[5], i[2]}};
      // No moment may exceed the sum of the other two.
      const Matrix spread = Matrix::Identity() * body.inertia.trace() / 2 - body.inertia;
      if (spread.llt().info() != Eigen::Success) {
        inertia->refuse("one that a solid body can have");
      }
    }
  }

  void read_exclusion(const Value& pair) {
    const std::vector<Value> both = pair.items();
    if (both.size() != 2 || body_index(both[0]) == body_index(both[1])) {
      pair.refuse("pairs of two different bodies");
    }
    const int first = body_index(both[0]);
    const int second = body_index(both[1]);
    if (ragdoll_.collides(first, second)) {
      ragdoll_.excluded.push_back({std::min(first, second), std::max(first, second)});
    }
  }

  const Value& file_;
  RigAsset& asset_;
  Ragdoll& ragdoll_;
  std::vector<std::string> names_;
};

}  // namespace

std::string to_rig_file(const Ragdoll& ragdoll, bool is_humanoid,
                        const std::vector<std::string>& bones) {
  std::string text = fmt::format(
      "{}\nformat = \"tumble-rig\"\nversion = {}\nkind = \"{}\"\n\n"
      "# Bodies that never collide, besides each with its parent.\nexclude = [\n",
      kRigHeading, kRigFileVersion, is_humanoid ? "humanoid" : "general");
  for (const auto& [first, second] : ragdoll.excluded) {
    text += fmt::format("  [{}, {}],\n", toml_text(ragdoll.bodies[first].name),
                        toml_text(ragdoll.bodies[second].name));
  }
  text += "]\n";
  for (int b = 0; b < std::ssize(ragdoll.bodies); ++b) {
    const Body& body = ragdoll.bodies[b];
    text +=
        fmt::format("\n[[body]]\nname = {}\n{}mass = {:.7g}\n{}{}shapes = [\n",
                    toml_text(body.name), is_humanoid ? "" : "bone = " + toml_text(bones[b]) + "\n",
                    body.mass, com_text(ragdoll, b), b == 0 ? "" : joint_text(ragdoll, body));
    for (const Shape& shape : ragdoll.shapes) {
      if (shape.body == b) {
        text += fmt::format("  {{ type = \"{}\", size = {}, position = {}, rotation = {} }},\n",
                            name(shape.type),
                            list_text(std::span(shape.size.data(), size_count(shape.type))),
                            list_text(shape.position), list_text(shape.rotation));
      }
    }
    text += "]\n";
  }
  return text;
}

RigAsset read_rig_file(const std::string& path) {
  const std::string text = as_utf8(decode_text(read_file(path, kMaxRigBytes)));
  const toml::table table = parse_toml(text, path);
  RigAsset asset{path, sha256(text), false, {}, {}};
  const Value file(table, "", path, true);
  RigReader(file, asset).read();
  return asset;
}

}  // namespace tumble
