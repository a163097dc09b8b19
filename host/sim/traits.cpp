#include "host/sim/traits.h"

#include <algorithm>
#include <numeric>

#include "host/sim/record.h"

namespace tumble {
namespace {

/// Traits are scaled to about the size of the other inputs, which are in metres and radians.
constexpr double kTraitScale = 0.2;
/// A property that varies by less than this, beyond what the chosen ones explain, is left out.
constexpr double kMinTraitSpread = 0.003;
/// In 1/s². This value makes a floor that gives 10 cm under the weight twice as soft as a hard one.
constexpr double kFloorSoftness = 100;
constexpr double kConstantTrait = 0.2;  // about as large as the others are
/// The first traits are a constant, and the products of the first two properties.
constexpr int kFixedTraits = 4;

/// Positive numbers that decide how a character moves under given targets. The size and the mean
/// sag come first. A joint's sag is the angle by which the character's weight would bend it.
std::vector<double> list_properties(const CharacterInstance& character) {
  const Ragdoll& ragdoll = character.ragdoll;
  const double mass = ragdoll.mass();
  const double moment = mass * character.size;
  double stiffness = 1;
  for (const BodyParameters& body : character.bodies) {
    stiffness += body.gains.kp;
  }
  const double floor = character.floor.stiffness;
  std::vector<double> all{character.size, moment / stiffness, 1 + character.gravity,
                          1 + (floor > 0 ? kFloorSoftness * mass / floor : 0)};
  for (std::size_t b = 0; b < ragdoll.bodies.size(); ++b) {
    const Body& body = ragdoll.bodies[b];
    const Gains& gains = character.bodies[b].gains;
    all.push_back(body.mass / mass);
    all.push_back(1 + character.bodies[b].friction);
    all.push_back(1 + body.padding.stiffness * character.size / mass);
    for (const double strength : {gains.kp, gains.kd, gains.torque_cap}) {
      all.push_back(strength > 0 ? moment / strength : 1);
    }
  }
  return all;
}

double dot_product(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

Traits::Traits(const CharacterInstance& planned, std::span<const CharacterInstance* const> crowd)
    : planned_(list_properties(planned)) {
  // Gram-Schmidt with pivoting, on each property's values over the crowd.
  std::vector<std::vector<double>> left(planned_.size());
  for (const CharacterInstance* character : crowd) {
    const std::vector<double> all = differences(*character);
    for (std::size_t p = 0; p < all.size(); ++p) {
      left[p].push_back(all[p]);
    }
  }
  const auto spread = [](const std::vector<double>& values) { return dot_product(values, values); };
  const double least = kMinTraitSpread * kMinTraitSpread * static_cast<double>(crowd.size());
  while (chosen_.size() < kernel::kTraits - kFixedTraits) {
    const std::size_t next = chosen_.size() < 2
                                 ? chosen_.size()
                                 : std::ranges::max_element(left, {}, spread) - left.begin();
    const std::vector<double> axis = left[next];
    const double squared = spread(axis);
    if (squared < least && chosen_.size() >= 2) {
      break;
    }
    chosen_.push_back(next);
    for (std::vector<double>& values : left) {
      const double share = squared < least ? 0 : dot_product(values, axis) / squared;
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] -= share * axis[i];
      }
    }
  }
}

std::vector<double> Traits::differences(const CharacterInstance& character) const {
  std::vector<double> all = list_properties(character);
  for (std::size_t p = 0; p < all.size(); ++p) {
    all[p] = to_float(all[p] / planned_[p] - 1);
  }
  return all;
}

std::array<float, kernel::kTraits> Traits::of(const CharacterInstance& character) const {
  const std::vector<double> all = differences(character);
  std::vector<double> traits{kConstantTrait, all[0] * all[0], all[0] * all[1], all[1] * all[1]};
  for (const std::size_t p : chosen_) {
    traits.push_back(all[p]);
  }
  std::array<float, kernel::kTraits> scaled{};
  std::ranges::transform(traits, scaled.begin(),
                         [](double trait) { return to_float(kTraitScale * trait); });
  return scaled;
}

}  // namespace tumble
