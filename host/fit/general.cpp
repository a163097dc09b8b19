#include "host/fit/general.h"

#include <algorithm>
#include <cmath>

#include "host/fit/skin_shapes.h"

namespace tumble::general {
namespace {

/// In kg/m³. It is less than that of flesh, because neighbouring capsules overlap.
constexpr double kDensity = 750;
constexpr double kTrunkShare = 0.6;  // of the thickest body's radius, from which a body is a box
constexpr std::size_t kMinSkinPoints = 12;  // that give a body its shape
/// A share of the span: the radius of a body with too little skin, and the least for any other.
constexpr double kThinRadius = 0.005;
/// A body's smallest share of the total mass. The solver's contacts suit lighter bodies badly.
constexpr double kMinMassShare = 0.003;

/// A point that a body reaches to, in its frame: a child's joint or one of its own tips. The bones
/// that are merged into a body may move it, so a game rig's mass and layout go by where it is at
/// rest, and only its shapes go by the motion.
struct Reach {
  Vector at_rest, in_motion;

  double norm() const { return at_rest.norm(); }
};

/// Each body's reaches, with the furthest first.
std::vector<std::vector<Reach>> find_reaches(const BoneTree& tree, const BoneTree& moving,
                                             const BodyPlan& plan, const Calibration& calibration) {
  std::vector<std::vector<Reach>> reaches(plan.bones.size());
  for (int b = 0; b < tree.size(); ++b) {
    const int body = b == plan.bones[0] || plan.body_of[b] < 0 ? -1 : plan.body_of[tree.parent(b)];
    const auto place = [&](const BoneTree& posed) -> Vector {
      return calibration.rotation() * posed.mean_in(plan.bones[body], b, plan.tip[b]) *
             calibration.metres_per_unit.value;
    };
    if (body >= 0 && (plan.body_of[b] != body || tree.children(b).empty())) {
      reaches[body].push_back({place(tree), place(moving)});
    }
  }
  for (std::vector<Reach>& points : reaches) {
    std::ranges::stable_sort(points, std::greater(), &Reach::norm);
  }
  return reaches;
}

/// A body's radius grows with the length of skeleton below it: a trunk is thicker than a leg.
std::vector<double> find_radii(const Ragdoll& ragdoll,
                               const std::vector<std::vector<Reach>>& reaches, double span) {
  std::vector<double> below(reaches.size());
  const auto length = [&](std::size_t b) { return reaches[b].empty() ? 0 : reaches[b][0].norm(); };
  for (std::size_t b = reaches.size(); b-- > 0;) {
    below[b] += length(b);
    if (b > 0) {
      below[ragdoll.bodies[b].parent] += below[b];
    }
  }
  std::vector<double> radii;
  for (std::size_t b = 0; b < reaches.size(); ++b) {
    const double share = below[0] > 0 ? below[b] / below[0] : 1;
    radii.push_back(span * (0.005 + 0.042 * std::sqrt(share)));
  }
  return radii;
}

/// Capsules from the origin to the furthest points, skipping points that one already covers.
std::vector<Flesh> flesh_on_bones(int body, const std::vector<Reach>& reaches, double radius,
                                  int max_ends) {
  std::vector<Reach> ends;
  for (const Reach& end : reaches) {
    const bool is_covered = std::ranges::any_of(ends, [&](const Reach& other) {
      return angle_between(end.at_rest, other.at_rest) < 40 * kDegree ||
             end.norm() < other.norm() / 2;
    });
    if (std::ssize(ends) < max_ends && !is_covered && end.norm() > 0.1 * radius) {
      ends.push_back(end);
    }
  }
  if (ends.empty()) {
    ends.push_back({Vector::Zero(), Vector::Zero()});
  }
  const auto capsule_to = [&](const Vector& end) {
    const Vector inset = end.normalized() * std::min(0.6 * radius, 0.4 * end.norm());
    return capsule_between(body, inset, end - inset, radius);
  };
  std::vector<Flesh> parts;
  std::ranges::transform(ends, std::back_inserter(parts), [&](const Reach& end) {
    return Flesh{capsule_to(end.in_motion), kDensity * volume(capsule_to(end.at_rest))};
  });
  return parts;
}

/// Each body's flesh from its skin: a box for the thickest, and otherwise a capsule.
std::vector<std::vector<Flesh>> flesh_under_skin(const BoneTree& tree, const BodyPlan& plan,
                                                 const Calibration& calibration,
                                                 const std::vector<std::vector<Reach>>& reaches) {
  std::vector<std::vector<Vector>> skins(plan.bones.size());
  const Rotation rotation = calibration.rotation();
  for (const SkinPoint& point : tree.skin()) {
    if (const int body = plan.body_of[point.bone]; body >= 0) {
      const Vector own = tree.mean_in(plan.bones[body], point.bone, Vector(point.offset.data()));
      skins[body].emplace_back(rotation * own * calibration.metres_per_unit.value);
    }
  }
  const double thin = kThinRadius * plan.span * calibration.metres_per_unit.value;
  std::vector<std::vector<Flesh>> flesh;
  double thickest = 0;
  for (int b = 0; b < std::ssize(skins); ++b) {
    if (skins[b].size() < kMinSkinPoints) {
      skins[b].clear();
      flesh.push_back(flesh_on_bones(b, reaches[b], thin, 1));
    } else {
      skins[b] = without_outliers(std::move(skins[b]));
      flesh.push_back({capsule_in_skin(b, skins[b], thin)});
    }
    thickest = std::max(thickest, flesh[b][0].shape.size[0]);
  }
  for (int b = 0; b < std::ssize(skins); ++b) {
    if (Shape& shape = flesh[b][0].shape;
        !skins[b].empty() && shape.size[0] > kTrunkShare * thickest) {
      std::vector<Vector> bones;
      std::ranges::transform(reaches[b], std::back_inserter(bones), &Reach::at_rest);
      shape = box_in_skin(b, skins[b], bones, thin);
    }
  }
  return flesh;
}

std::vector<std::vector<Flesh>> flesh_without_skin(const Ragdoll& ragdoll,
                                                   const std::vector<std::vector<Reach>>& reaches,
                                                   double span) {
  const int count = static_cast<int>(reaches.size());
  const std::vector<double> radii = find_radii(ragdoll, reaches, span);
  std::vector<std::vector<Flesh>> flesh(count);
  for (int b = 0; b < count; ++b) {
    flesh[b] = flesh_on_bones(b, reaches[b], radii[b], std::min(4, kernel::kMaxShapes / count));
  }
  return flesh;
}

}  // namespace

Ragdoll build(const BoneTree& tree, const BoneTree& moving, const BodyPlan& plan,
              const Calibration& calibration) {
  const double unit = calibration.metres_per_unit.value;
  const int count = static_cast<int>(plan.bones.size());
  Ragdoll ragdoll;
  const std::vector<std::string> names = distinct_names(tree.bones());
  for (const int bone : plan.bones) {
    Body& body = ragdoll.bodies.emplace_back();
    body.name = names[bone];
    if (bone != plan.bones[0]) {
      body.parent = plan.body_of[tree.parent(bone)];
      body.joint = Joint::kBall;
      body.anchor = calibration.rotation() * moving.mean_in(plan.bones[body.parent], bone) * unit;
    }
  }

  const std::vector<std::vector<Reach>> reaches = find_reaches(tree, moving, plan, calibration);
  const std::vector<std::vector<Flesh>> flesh =
      tree.skin().empty() ? flesh_without_skin(ragdoll, reaches, plan.span * unit)
                          : flesh_under_skin(tree, plan, calibration, reaches);
  std::vector<double> masses(count);
  double whole = 0;
  for (int b = 0; b < count; ++b) {
    for (const Flesh& part : flesh[b]) {
      ragdoll.shapes.push_back(part.shape);
      masses[b] += part.mass;
      whole += part.mass;
    }
    const Vector along = reaches[b].empty() ? Vector(Vector::UnitZ()) : reaches[b][0].in_motion;
    ragdoll.bodies[b].child_frame = rotation_between(Vector::UnitZ(), along);
    ragdoll.bodies[b].parent_frame = ragdoll.bodies[b].child_frame;
  }
  for (int b = 0; b < count; ++b) {
    set_mass(ragdoll, b, std::max(masses[b], kMinMassShare * whole));
  }
  ragdoll.rig = layout_name(ragdoll);
  return ragdoll;
}

Trajectory follow_bones(const Clip& clip, const Calibration& calibration, const Ragdoll& ragdoll,
                        const std::vector<int>& bones) {
  const Rotation rotation = calibration.rotation();
  Trajectory motion(static_cast<int>(bones.size()), calibration.frame_time.value);
  std::vector<Rotation> local(bones.size());
  for (int row = calibration.first_row.value; row < calibration.end_row; ++row) {
    const Pose pose = pose_at(clip, calibration.position_rule.value, row);
    for (std::size_t b = 0; b < bones.size(); ++b) {
      const Rotation above =
          b == 0 ? Rotation::Identity() : pose[bones[ragdoll.bodies[b].parent]].rotation;
      local[b] = (rotation * above.conjugate() * pose[bones[b]].rotation * rotation.conjugate())
                     .normalized();
    }
    motion.add_key(rotation * pose[bones[0]].position * calibration.metres_per_unit.value, local);
  }
  return motion;
}

}  // namespace tumble::general
