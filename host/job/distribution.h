#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tumble {

/// A setting that each episode may draw afresh.
struct Distribution {
  enum Kind { kFixed, kUniform, kNormal };

  Kind kind = kFixed;
  double a = 0, b = 0;            // the value; the two ends; or the mean and the standard deviation
  std::optional<double> nominal;  // what a clip's first episode takes instead
  double low = -1e300, high = 1e300;  // the setting's own range, which clamps a normal's tails

  static Distribution fixed(double value) { return {kFixed, value, 0, std::nullopt}; }
};

/// The random draws of one episode. Each is keyed by its setting's name, so changing one setting
/// leaves the others alone.
class Dice {
 public:
  Dice(std::string_view clip_sha256, std::int64_t seed, std::int64_t number);

  double draw(const Distribution& distribution, std::string_view key, int component = 0) const;

 private:
  std::uint64_t key_;
  bool is_first_;
};

}  // namespace tumble
