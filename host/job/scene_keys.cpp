#include "host/job/scene_keys.h"

#include <fmt/format.h>

#include "host/core/error.h"

namespace tumble {
namespace {

constexpr const char* kShapeTypes[] = {"box", "capsule", "ramp", "stairs"};

Obstacle drawn_material(const ShapeRule& rule, const Rng& rng) {
  const double stiffness = rng.draw(rule.stiffness);
  return {{},
          rule.friction ? rng.draw(*rule.friction) : -1,
          stiffness > 0 ? Padding{rng.draw(rule.thickness), stiffness, rng.draw(rule.damping)}
                        : Padding()};
}

/// In the rule's own frame. A ramp or a staircase starts at its origin, and climbs along X.
std::vector<Shape> shapes_of(const ShapeRule& rule, const Rng& rng) {
  const auto box = [](const Vector& centre, const Vector& size, const Rotation& rotation) {
    return Shape{0, ShapeType::kBox, centre, rotation, size / 2};
  };
  if (rule.type == ShapeRule::kCapsule) {
    const Vector half(0, rng.draw(rule.length.value_or(0)) / 2, 0);
    return {capsule_between(0, -half, half, rng.draw(rule.radius.value_or(0)))};
  }
  const Vector size = rng.draw(rule.size);
  if (rule.type == ShapeRule::kBox) {
    return {box(Vector::Zero(), size, Rotation::Identity())};
  }
  if (rule.type == ShapeRule::kRamp) {
    const double angle = std::atan2(size.z(), size.x());
    const Rotation tilt = from_rotation_vector({0, -angle, 0});
    const Vector slab(std::hypot(size.x(), size.z()), size.y(), size.z() * std::cos(angle));
    return {box(tilt * Vector(slab.x(), 0, -slab.z()) / 2, slab, tilt)};
  }
  std::vector<Shape> steps;
  for (int step = 0; step < rule.count(); ++step) {
    const double height = (step + 1) * size.z();
    steps.push_back(box({(step + 0.5) * size.x(), 0, height / 2}, {size.x(), size.y(), height},
                        Rotation::Identity()));
  }
  return steps;
}

}  // namespace

Keys<ShapeRule> shape_keys() {
  using K = KeyMaker<ShapeRule>;
  constexpr Range kLength{0.001, 1000};
  return {
      K::choice<ShapeRule::Type>("type", TUMBLE_MEMBER(type),
                                 {std::begin(kShapeTypes), std::end(kShapeTypes)}),
      K::list("size", TUMBLE_MEMBER(size), 3, kLength, "m"),
      K::drawn("radius", TUMBLE_MEMBER(radius), kLength, "m"),
      K::drawn("length", TUMBLE_MEMBER(length), {0, kLength.high}, "m"),
      K::whole_number("steps", TUMBLE_MEMBER(steps), 1, kernel::kMaxObstacles),
      K::list("position", TUMBLE_MEMBER(position), 3, {-1000, 1000}, "m"),
      K::list("rotation", TUMBLE_MEMBER(rotation), 3, {-360, 360}, "deg"),
      K::drawn("time", TUMBLE_MEMBER(time), {0, 86400}, "s"),
      K::drawn("probability", TUMBLE_MEMBER(probability), {0, 1}),
      K::path("match", TUMBLE_MEMBER(match)),
      K::boolean("support", TUMBLE_MEMBER(is_support)),
      K::drawn("friction", TUMBLE_MEMBER(friction), kFrictionRange),
      K::drawn("stiffness", TUMBLE_MEMBER(stiffness), {0, 1e9}, "N/m"),
      K::drawn("damping", TUMBLE_MEMBER(damping), {0, 1e7}, "N s/m"),
      K::drawn("thickness", TUMBLE_MEMBER(thickness), {0, 1}, "m"),
  };
}

void check_shape(const ShapeRule& rule) {
  const std::string subject = fmt::format("{}: the shape \"{}\"", rule.name.place, rule.name.text);
  if (!rule.type) {
    throw InputError("{} needs a type; give it box, capsule, ramp or stairs", subject);
  }
  const bool is_capsule = rule.type == ShapeRule::kCapsule;
  for (const auto& [key, is_set, is_needed] :
       {std::tuple("size", !rule.size.empty(), !is_capsule),
        {"radius", rule.radius.has_value(), is_capsule},
        {"length", rule.length.has_value(), is_capsule},
        {"steps", rule.steps.has_value(), rule.type == ShapeRule::kStairs}}) {
    if (is_set != is_needed) {
      throw InputError("{} is of type {}, which {} \"{}\"; {} it", subject, kShapeTypes[*rule.type],
                       is_set ? "has no use for" : "needs", key, is_set ? "remove" : "add");
    }
  }
  const auto is_fixed = [](const Distributions& each) {
    return std::ranges::count(each, Distribution::kFixed, &Distribution::kind) == std::ssize(each);
  };
  if (rule.is_support &&
      (rule.time || !rule.probability.is(1) || !is_fixed(rule.size) || !is_fixed(rule.position) ||
       !is_fixed(rule.rotation) || !is_fixed({rule.radius.value_or(0), rule.length.value_or(0)}))) {
    throw InputError(
        "{} is a support, to which the clip is fitted once; give it one place and size, with no "
        "time or probability",
        subject);
  }
}

bool ShapeRule::matches(const std::string& path) const {
  return !match || ClipRule{match->text, {}}.matches(path);
}

std::vector<Obstacle> draw_obstacles(const ShapeRule& rule, const Rng& rng,
                                     const Placement& origin) {
  const Placement place =
      origin *
      Placement{rng.draw(rule.position), from_rotation_vector(rng.draw(rule.rotation) * kDegree)};
  std::vector<Obstacle> obstacles;
  for (const Shape& shape : shapes_of(rule, rng)) {
    obstacles.emplace_back(drawn_material(rule, rng)).shape = placed(shape, place);
  }
  return obstacles;
}

}  // namespace tumble
