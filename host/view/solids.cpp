#include "host/view/solids.h"

#include <numbers>
#include <utility>

namespace tumble::rays {
namespace {

/// Keeps a ray that is parallel to a face or an axis from dividing by zero.
constexpr float kTiny = 1e-12F;

Floats enter_box(const Rays& rays, const Triples& size, float growth) {
  Floats enters = splat(-kNever), leaves = splat(kNever);
  for (const auto axis : {&Triples::x, &Triples::y, &Triples::z}) {
    const Floats slowness = 1 / (rays.along.*axis + kTiny);
    const Floats half = size.*axis + growth;
    const Floats low = (-half - rays.from.*axis) * slowness;
    const Floats high = (half - rays.from.*axis) * slowness;
    enters = max(enters, min(low, high));
    leaves = min(leaves, max(low, high));
  }
  return enters < leaves ? enters : splat(kNever);
}

/// `along` may have any length. With no Z in either vector, the ball is an endless cylinder.
[[gnu::always_inline]] inline Floats enter_ball(const Triples& from, const Triples& along,
                                                Floats radius) {
  const Floats over_square = 1 / (dot(along, along) + kTiny);
  const Floats middle = -dot(from, along) * over_square;
  const Triples nearest = from + along * middle;
  const Floats room = radius * radius - dot(nearest, nearest);
  if (!any(room >= 0)) {
    return splat(kNever);
  }
  return room < 0 ? splat(kNever) : middle - sqrt(abs(room) * over_square);
}

/// The point of a capsule's axis that is nearest to a height.
Triples capsule_core(Floats height, Floats half_length) {
  return {splat(0), splat(0), min(max(height, -half_length), half_length)};
}

Floats enter_capsule(const Rays& rays, Floats radius, Floats half_length) {
  const auto& [from, along] = rays;
  const Floats side = enter_ball({from.x, from.y, splat(0)}, {along.x, along.y, splat(0)}, radius);
  const Floats height = from.z + along.z * side;
  const Ints is_past_end = (side < kNever) & (abs(height) > half_length);
  if (!any(is_past_end)) {
    return side;
  }
  return is_past_end ? enter_ball(from - capsule_core(height, half_length), along, radius) : side;
}

/// The normal of the face that a place is nearest to leaving by.
Triples box_normal(const Triples& place, const Triples& size) {
  const Triples out = Triples{abs(place.x), abs(place.y), abs(place.z)} - size;
  const Ints is_z = out.z >= max(out.x, out.y);
  const Ints is_y = ~is_z & (out.y >= out.x);
  const auto sign = [](Ints is_face, Floats x) {
    return is_face ? (x < 0 ? splat(-1) : splat(1)) : splat(0);
  };
  return {sign(~is_z & ~is_y, place.x), sign(is_y, place.y), sign(is_z, place.z)};
}

}  // namespace

Solid::Solid(bool is_box, const Placement& at, const Vector& size)
    : is_box_(is_box),
      centre_(at.position),
      reach_(is_box ? size.norm() : size[0] + size[1]),
      origin_(splat(at.position)),
      size_(splat(size)),
      axes_{splat(at.rotation * Vector::UnitX()), splat(at.rotation * Vector::UnitY()),
            splat(at.rotation * Vector::UnitZ())} {}

Floats Solid::distance(const Rays& rays, float growth) const {
  const Rays own{to_own_axes(rays.from - origin_), to_own_axes(rays.along)};
  return is_box_ ? enter_box(own, size_, growth) : enter_capsule(own, size_.x + growth, size_.y);
}

Triples Solid::normal(const Triples& place) const {
  const Triples own = to_own_axes(place - origin_);
  const Triples out =
      is_box_ ? box_normal(own, size_) : (own - capsule_core(own.z, size_.y)) * (1 / size_.x);
  return axes_[0] * out.x + axes_[1] * out.y + axes_[2] * out.z;
}

SolidIndex::SolidIndex(int cells, RaysAt rays_at)
    : cells_(cells), rays_at_(std::move(rays_at)), first_(outside() + 1, kEnd) {}

void SolidIndex::add(int number, const Solid& solid, double spread) {
  list(number, outside());
  add_to_quarters(number, solid, static_cast<float>(spread), 0, 0, cells_);
}

void SolidIndex::list(int number, int cell) {
  entries_.push_back({number, std::exchange(first_[cell], static_cast<int>(entries_.size()))});
}

/// A quarter's rays can hit the solid only if the quarter's middle ray hits a copy of the solid
/// that is grown by the rays' spread.
void SolidIndex::add_to_quarters(int number, const Solid& solid, float spread, int left, int top,
                                 int side) {
  const int half = side / 2;
  const Ints x = left + Ints{0, 1, 0, 1} * half;
  const Ints y = top + Ints{0, 0, 1, 1} * half;
  const float cell = 1 / static_cast<float>(cells_);
  const float to_middle = static_cast<float>(half) * cell / 2;
  const Rays middles = rays_at_(__builtin_convertvector(x, Floats) * cell + to_middle,
                                __builtin_convertvector(y, Floats) * cell + to_middle);
  const Floats distance =
      solid.distance(middles, std::numbers::sqrt2_v<float> * to_middle * spread);
  for (int lane = 0; lane < kLanes; ++lane) {
    if (distance[lane] < kNever && half == 1) {
      list(number, y[lane] * cells_ + x[lane]);
    } else if (distance[lane] < kNever) {
      add_to_quarters(number, solid, spread, x[lane], y[lane], half);
    }
  }
}

}  // namespace tumble::rays
