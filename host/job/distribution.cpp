#include "host/job/distribution.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/core/hash.h"
#include "kernels/math/random.h"

namespace tumble {
namespace {

double sample(const Distribution& from, kernel::UniformPair random) {
  const std::vector<double>& n = from.numbers;
  const auto [u, v] = random;
  switch (from.kind) {
    case Distribution::kUniform:
      return n[0] + u * (n[1] - n[0]);
    case Distribution::kLogUniform:
      return n[0] * std::pow(n[1] / n[0], u);
    case Distribution::kNormal:
      return n[0] + n[1] * std::sqrt(-2 * std::log(u)) * std::cos(2 * std::numbers::pi * v);
    default:
      return n[static_cast<std::size_t>(u * static_cast<double>(n.size()))];
  }
}

}  // namespace

double Distribution::largest() const {
  const double drawn = kind == kNormal ? numbers[0] + 3 * numbers[1] : std::ranges::max(numbers);
  return std::max(drawn, nominal.value_or(drawn));
}

Rng::Rng(std::string_view clip_sha256, std::int64_t seed, std::int64_t number)
    : key_(hash64(fmt::format("{} {} {}", clip_sha256, seed, number))), is_first_(number == 0) {}

Rng Rng::repeated(int occurrence) const {
  Rng rng = *this;
  rng.occurrence_ = static_cast<std::uint64_t>(occurrence) << 32;
  return rng;
}

double Rng::draw(const Distribution& distribution, int component) const {
  if (distribution.kind == Distribution::kFixed) {
    return distribution.numbers[0];
  }
  if (is_first_ && distribution.nominal) {
    return *distribution.nominal;
  }
  const double value = sample(
      distribution, kernel::uniform_pair(key_, distribution.stream, occurrence_ + component));
  if (distribution.kind == Distribution::kChoice) {
    return value;
  }
  // Rounding to a float makes the draw the same under every mathematics library.
  return std::clamp<double>(static_cast<float>(value), distribution.low, distribution.high);
}

Vector Rng::draw(const Distributions& each) const {
  return {draw(each[0], 0), draw(each[1], 1), draw(each[2], 2)};
}

double Rng::uniform(std::string_view key) const {
  // Uses the pair's second number, to be independent of a distribution under the same key.
  return kernel::uniform_pair(key_, hash64(key), occurrence_ + 0xFFFF).second;
}

}  // namespace tumble
