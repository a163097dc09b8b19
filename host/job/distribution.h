#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/motion/geometry.h"

namespace tumble {

struct Range {
  double low, high;
};

/// A setting that each episode may draw afresh.
struct Distribution {
  enum Kind { kFixed, kUniform, kLogUniform, kNormal, kChoice };

  Distribution(double value = 0) : numbers{value} {}

  Kind kind = kFixed;
  /// By kind: the fixed value, the two ends, the mean and standard deviation, or the choices.
  std::vector<double> numbers;
  std::optional<double> nominal;      // the value for each clip's first episode, if given
  double low = -1e300, high = 1e300;  // the setting's own range, which clamps a normal's tails
  std::uint64_t stream = 0;           // the hash of the setting's key

  bool is(double value) const { return kind == kFixed && numbers[0] == value; }
  /// The largest value that is drawn. For a normal distribution, three standard deviations up.
  double largest() const;
};

/// A setting of several numbers. It is empty if it is not set.
using Distributions = std::vector<Distribution>;

/// The random draws of one episode. Each is keyed by its setting's name, so changing one setting
/// leaves the others alone.
class Rng {
 public:
  Rng() = default;
  Rng(std::string_view clip_sha256, std::int64_t seed, std::int64_t number);

  /// The generator of one of a job's subjects, which is the same for every clip.
  static Rng of_subject(std::int64_t seed, std::string_view name) { return {name, seed, -1}; }

  /// The generator for a later occurrence of a repeating event.
  Rng repeated(int occurrence) const;

  double draw(const Distribution& distribution, int component = 0) const;
  /// Draws a vector from exactly three distributions.
  Vector draw(const Distributions& each) const;
  /// A uniform number strictly between 0 and 1, for a choice that has no distribution.
  double uniform(std::string_view key) const;

  std::uint64_t key() const { return key_; }

 private:
  std::uint64_t key_ = 0;
  std::uint64_t occurrence_ = 0;
  bool is_first_ = false;
};

}  // namespace tumble
