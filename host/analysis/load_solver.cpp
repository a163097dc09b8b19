#include "host/analysis/load_solver.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <tuple>

#include "kernels/math/vec3.h"

namespace tumble {
namespace load_solver {
namespace {

// The weights of the squared terms, beside 1 for the total force.
constexpr double kMomentWeight = 5;    // the total moment that is left unexplained
constexpr double kLeverWeight = 0.5;   // each body's moment about the pivot
constexpr double kPivotHeight = 0.2;   // m above the centre of mass, where walking forces meet
constexpr double kChangeWeight = 0.5;  // each body's first difference in time
constexpr double kBendWeight = 0.3;    // and its second
constexpr double kFriction = 0.8;

/// A number for each of two keys, which are solved side by side. Every processor has vectors of
/// this width, and each lane gets the bits that it would alone.
using Pair = double __attribute__((vector_size(16)));
using Vectors = kernel::Vec3<Pair>;

Pair both(double x) { return Pair{x, x}; }

Vectors paired(const Vector& a, const Vector& b) {
  return {Pair{a.x(), b.x()}, Pair{a.y(), b.y()}, Pair{a.z(), b.z()}};
}

Vector lane_of(const Vectors& v, int lane) { return {v.x[lane], v.y[lane], v.z[lane]}; }

/// Unlike the kernels', this fuses no multiplication with an addition.
Vectors unfused_cross(const Vectors& a, const Vectors& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// `across` is the size of the force's level part.
Vectors nearest_within_friction(const Vectors& force, Pair across) {
  const auto is_within = across <= kFriction * force.z;
  const Pair along = (force.z + kFriction * across) / (1 + kFriction * kFriction);
  const Pair up = along > 0 ? along : both(0);
  const Pair scale = is_within ? both(1) : up > 0 ? kFriction * up / across : both(0);
  return {force.x * scale, force.y * scale, is_within ? force.z : up};
}

/// The gradient of the terms on a body's change in time. `total(i)` is its force `i` keys later,
/// and there are keys from `first` to `last`.
template <class Total>
TUMBLE_INLINE Vectors smoothness_gradient(const Total& total, int first, int last) {
  Vectors gradient = (total(0) * both(2) - total(std::max(-1, first)) - total(std::min(1, last))) *
                     both(kChangeWeight);
  for (int middle = std::max(-1, first + 1); middle <= std::min(1, last - 1); ++middle) {
    gradient += (total(middle - 1) - total(middle) * both(2) + total(middle + 1)) *
                both(kBendWeight * (middle == 0 ? -2 : 1));
  }
  return gradient;
}

struct ContactPair {
  Vectors arm;
  Pair bound;    // on the curvature, which makes the step short enough
  Pair divisor;  // that and the penalty
  Vectors force = {};
  Vectors trial = {};  // the force at which the next gradient is taken
  Pair across = {};

  Vectors lever_arm() const { return {arm.x, arm.y, arm.z - kPivotHeight}; }
};

/// Keys of one layout can be paired.
struct Layout {
  int first, last;  // the nearest neighbours that the key has, from −2 to 2
  std::vector<std::pair<int, int>> bodies = {};  // each that touches, and its number of contacts

  bool operator<(const Layout& other) const {
    return std::tie(first, last, bodies) < std::tie(other.first, other.last, other.bodies);
  }
};

struct KeyPair {
  const Layout* layout;
  std::array<int, 2> keys;  // the same twice, if one is left over
  Vectors force, moment;
  std::size_t first_contact, contact_count;
};

Layout layout_of(const std::vector<LoadKey>& keys, int k) {
  Layout layout{std::max(-k, -2), std::min(static_cast<int>(keys.size()) - 1 - k, 2)};
  for (const LoadContact& contact : keys[k].contacts) {
    if (layout.bodies.empty() || layout.bodies.back().first != contact.body) {
      layout.bodies.emplace_back(contact.body, 0);
    }
    ++layout.bodies.back().second;
  }
  return layout;
}

double curvature_of(const LoadKey& key) {
  double curvature = 0;
  for (const LoadContact& contact : key.contacts) {
    curvature += 1 + kMomentWeight * contact.arm.squaredNorm() +
                 kLeverWeight * (contact.arm - Vector(0, 0, kPivotHeight)).squaredNorm();
  }
  return curvature;
}

/// Minimises the weighted squares by accelerated projected gradients (FISTA).
class Solver {
 public:
  Solver(std::vector<LoadKey>& keys, std::size_t bodies) : keys_(keys), totals_(bodies) {
    for (int k = 0; k < std::ssize(keys); ++k) {
      layouts_[layout_of(keys, k)].push_back(k);
    }
    for (const auto& [layout, alike] : layouts_) {
      for (std::size_t i = 0; i < alike.size() && !layout.bodies.empty(); i += 2) {
        add_pair(layout, alike[i], alike[std::min(i + 1, alike.size() - 1)]);
      }
    }
  }

  void solve() {
    for (int round = 0; round < kLoadRounds; ++round) {
      // Divisions are slow, but those of many contacts overlap if each stage has its own loop.
      for (const KeyPair& pair : pairs_) {
        descend(pair);
      }
      for (ContactPair& contact : contacts_) {
        Vectors& trial = contact.trial;
        trial = {trial.x / contact.divisor, trial.y / contact.divisor, trial.z / contact.divisor};
        const Pair square = trial.x * trial.x + trial.y * trial.y;
        contact.across = Pair{std::sqrt(square[0]), std::sqrt(square[1])};
      }
      const Pair momentum = both(round / (round + 3.0));
      for (ContactPair& contact : contacts_) {
        const Vectors next = nearest_within_friction(contact.trial, contact.across);
        contact.trial = next + (next - contact.force) * momentum;
        contact.force = next;
      }
      for (const KeyPair& pair : pairs_) {
        add_up(pair);
      }
    }
    for (const KeyPair& pair : pairs_) {
      for (std::size_t c = 0; c < pair.contact_count; ++c) {
        for (int lane = 0; lane < 2; ++lane) {
          keys_[pair.keys[lane]].contacts[c].force =
              lane_of(contacts_[pair.first_contact + c].force, lane);
        }
      }
    }
  }

 private:
  void add_pair(const Layout& layout, int first, int second) {
    const LoadKey& a = keys_[first];
    const LoadKey& b = keys_[second];
    pairs_.push_back({&layout,
                      {first, second},
                      paired(a.force, b.force),
                      paired(a.moment, b.moment),
                      contacts_.size(),
                      a.contacts.size()});
    const Pair curvature{curvature_of(a), curvature_of(b)};
    std::size_t c = 0;
    for (const auto& [body, count] : layout.bodies) {
      totals_[body].resize(keys_.size(), Vector::Zero());
      const Pair bound = curvature + count * (4 * kChangeWeight + 16 * kBendWeight);
      for (int i = 0; i < count; ++i, ++c) {
        contacts_.push_back({paired(a.contacts[c].arm, b.contacts[c].arm), bound,
                             bound + Pair{a.contacts[c].penalty, b.contacts[c].penalty}});
      }
    }
  }

  /// Steps each trial force down its gradient, and leaves it multiplied by its divisor.
  void descend(const KeyPair& pair) {
    std::span left = std::span(contacts_).subspan(pair.first_contact, pair.contact_count);
    Vectors excess_force = -pair.force;
    Vectors excess_moment = -pair.moment;
    for (const ContactPair& contact : left) {
      excess_force += contact.trial;
      excess_moment += unfused_cross(contact.arm, contact.trial);
    }
    for (const auto& [body, count] : pair.layout->bodies) {
      const std::span own = left.first(count);
      left = left.subspan(count);
      Vectors lever = {};  // the body's moment about the pivot
      for (const ContactPair& contact : own) {
        lever += unfused_cross(contact.lever_arm(), contact.trial);
      }
      const Vectors smoothness = smoothness_of(pair, totals_[body]);
      for (ContactPair& contact : own) {
        const Vectors gradient =
            excess_force + unfused_cross(excess_moment, contact.arm) * both(kMomentWeight) +
            unfused_cross(lever, contact.lever_arm()) * both(kLeverWeight) + smoothness;
        contact.trial = contact.trial * contact.bound - gradient;
      }
    }
  }

  void add_up(const KeyPair& pair) {
    std::size_t c = pair.first_contact;
    for (const auto& [body, count] : pair.layout->bodies) {
      Vectors total = {};
      for (int i = 0; i < count; ++i) {
        total += contacts_[c++].trial;
      }
      for (int lane = 0; lane < 2; ++lane) {
        totals_[body][pair.keys[lane]] = lane_of(total, lane);
      }
    }
  }

  TUMBLE_INLINE static Vectors smoothness_of(const KeyPair& pair,
                                             const std::vector<Vector>& totals) {
    const auto total = [&](int i) {
      return paired(totals[pair.keys[0] + i], totals[pair.keys[1] + i]);
    };
    // Nearly all keys have every neighbour, and constants let the compiler unroll that case.
    const Layout& layout = *pair.layout;
    return layout.last - layout.first == 4 ? smoothness_gradient(total, -2, 2)
                                           : smoothness_gradient(total, layout.first, layout.last);
  }

  std::vector<LoadKey>& keys_;
  std::map<Layout, std::vector<int>> layouts_;  // with the keys of each
  std::vector<KeyPair> pairs_;
  std::vector<ContactPair> contacts_;
  std::vector<std::vector<Vector>> totals_;  // [body][key], of the trial forces
};

}  // namespace
}  // namespace load_solver

void solve_loads(std::vector<LoadKey>& keys, std::size_t bodies) {
  load_solver::Solver(keys, bodies).solve();
}

}  // namespace tumble
