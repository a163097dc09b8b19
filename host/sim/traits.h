// The few numbers that tell a policy's feedback how a character differs from the planned one.
#pragma once

#include <array>
#include <span>

#include "host/episode/character.h"
#include "kernels/data/policy.h"

namespace tumble {

class Traits {
 public:
  /// Picks the properties in which the crowd differs most from the planned character.
  Traits(const CharacterInstance& planned, std::span<const CharacterInstance* const> crowd);

  std::array<float, kernel::kTraits> of(const CharacterInstance& character) const;

 private:
  /// Each property's ratio to the planned character's, less 1.
  std::vector<double> differences(const CharacterInstance& character) const;

  std::vector<double> planned_;
  std::vector<std::size_t> chosen_;
};

}  // namespace tumble
