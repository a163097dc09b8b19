#include "host/job/distribution.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/core/hash.h"
#include "kernels/math/random.h"

namespace tumble {

Dice::Dice(std::string_view clip_sha256, std::int64_t seed, std::int64_t number)
    : key_(hash64(fmt::format("{} {} {}", clip_sha256, seed, number))), is_first_(number == 0) {}

double Dice::draw(const Distribution& distribution, std::string_view key, int component) const {
  if (distribution.kind == Distribution::kFixed) {
    return distribution.a;
  }
  if (is_first_ && distribution.nominal) {
    return *distribution.nominal;
  }
  const auto [u, v] = kernel::uniform_pair(key_, hash64(key), component);
  const double value = distribution.kind == Distribution::kUniform
                           ? distribution.a + u * (distribution.b - distribution.a)
                           : distribution.a + distribution.b * std::sqrt(-2 * std::log(u)) *
                                                  std::cos(2 * std::numbers::pi * v);
  // Rounded to a float, the draw is exactly the label that is stored, and is the same whichever
  // mathematics library worked it out.
  return static_cast<float>(std::clamp(value, distribution.low, distribution.high));
}

}  // namespace tumble
