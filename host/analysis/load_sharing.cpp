#include "host/analysis/load_sharing.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <tuple>

#include "kernels/math/vec3.h"

namespace tumble {
namespace load_sharing {
namespace {

using thresholds::kPivotHeight;
using thresholds::SharingWeights;

/// A long clip is solved this many samples at a time, which bounds the memory and changes no bit.
constexpr int kSamplesAtOnce = 1 << 15;
/// The same where samples do not depend on each other. So few stay in the processor's cache.
constexpr int kSeparateSamplesAtOnce = 128;

/// Whether the weights have terms for each body. Those tie a sample to the two on either side.
bool ties_samples(const SharingWeights& weights) {
  return weights.lever > 0 || weights.change > 0 || weights.bend > 0;
}

/// A number for each of two samples, which are solved side by side. Every processor has vectors of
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

Pair unfused_dot(const Vectors& a, const Vectors& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

/// The nearest force within the friction cone.
TUMBLE_INLINE Vectors within_friction(const Vectors& force, const Vectors& normal,
                                      double friction) {
  const Pair pressing = unfused_dot(force, normal);
  const Vectors tangential = force - normal * pressing;
  const Pair square = unfused_dot(tangential, tangential);
  const Pair across{std::sqrt(square[0]), std::sqrt(square[1])};
  const auto is_within = across <= friction * pressing;
  const Pair on_cone = (pressing + friction * across) * (1 / (1 + friction * friction));
  const Pair up = on_cone > 0 ? on_cone : both(0);
  const Pair scale = is_within ? both(1) : up > 0 ? friction * up / across : both(0);
  return tangential * scale + normal * (is_within ? pressing : up);
}

/// The gradient of the terms on a body's change in time. `total(i)` is its force `i` samples later,
/// and there are samples from `first` to `last`.
template <class Total>
TUMBLE_INLINE Vectors smoothness_gradient(const SharingWeights& weights, const Total& total,
                                          int first, int last) {
  Vectors gradient = (total(0) * both(2) - total(std::max(-1, first)) - total(std::min(1, last))) *
                     both(weights.change);
  for (int middle = std::max(-1, first + 1); middle <= std::min(1, last - 1); ++middle) {
    gradient += (total(middle - 1) - total(middle) * both(2) + total(middle + 1)) *
                both(weights.bend * (middle == 0 ? -2 : 1));
  }
  return gradient;
}

struct ContactPair {
  Vectors arm, normal;
  Pair bound;  // on the curvature, which makes the step short enough
  Pair step;   // one over the sum of that and the penalty
  Vectors force = {};
  Vectors trial = {};  // the force at which the next gradient is taken

  Vectors lever_arm() const { return {arm.x, arm.y, arm.z - kPivotHeight}; }
};

/// Samples of one layout can be paired.
struct Layout {
  int first, last;  // the nearest neighbours that the sample has, from −2 to 2
  std::vector<std::pair<int, int>> bodies = {};  // each that touches, and its number of contacts

  bool operator<(const Layout& other) const {
    return std::tie(first, last, bodies) < std::tie(other.first, other.last, other.bodies);
  }
};

struct SamplePair {
  const Layout* layout;
  std::array<int, 2> samples;  // the same twice, if one is left over
  Vectors force, moment;
  std::size_t first_contact, contact_count;
};

Layout layout_of(const std::vector<LoadSample>& samples, int k) {
  Layout layout{std::max(-k, -2), std::min(static_cast<int>(samples.size()) - 1 - k, 2)};
  for (const LoadContact& contact : samples[k].contacts) {
    if (layout.bodies.empty() || layout.bodies.back().first != contact.body) {
      layout.bodies.emplace_back(contact.body, 0);
    }
    ++layout.bodies.back().second;
  }
  return layout;
}

double curvature_of(const LoadSample& sample, const SharingWeights& weights) {
  double curvature = 0;
  for (const LoadContact& contact : sample.contacts) {
    curvature += 1 + weights.moment * contact.arm.squaredNorm() +
                 weights.lever * (contact.arm - Vector(0, 0, kPivotHeight)).squaredNorm();
  }
  return curvature;
}

/// Minimises the weighted squares by accelerated projected gradients (FISTA).
class Solver {
 public:
  Solver(std::vector<LoadSample>& samples, const SharingWeights& weights)
      : samples_(samples), weights_(weights) {
    for (int k = 0; k < std::ssize(samples); ++k) {
      layouts_[layout_of(samples, k)].push_back(k);
    }
    for (const auto& [layout, alike] : layouts_) {
      for (std::size_t i = 0; i < alike.size() && !layout.bodies.empty(); i += 2) {
        add_pair(layout, alike[i], alike[std::min(i + 1, alike.size() - 1)]);
      }
    }
  }

  void solve() {
    const bool is_tied = ties_samples(weights_);
    for (int round = 0; round < weights_.rounds; ++round) {
      // Divisions are slow, but those of many contacts overlap if each stage has its own loop.
      for (const SamplePair& pair : pairs_) {
        is_tied ? descend<true>(pair) : descend<false>(pair);
      }
      const Pair momentum = both(round / (round + 3.0));
      for (ContactPair& contact : contacts_) {
        const Vectors next = within_friction(contact.trial, contact.normal, weights_.friction);
        contact.trial = next + (next - contact.force) * momentum;
        contact.force = next;
      }
      for (std::size_t i = 0; i < pairs_.size() && is_tied; ++i) {
        add_up(pairs_[i]);
      }
    }
    for (const SamplePair& pair : pairs_) {
      for (std::size_t c = 0; c < pair.contact_count; ++c) {
        for (int lane = 0; lane < 2; ++lane) {
          samples_[pair.samples[lane]].contacts[c].force =
              lane_of(contacts_[pair.first_contact + c].force, lane);
        }
      }
    }
  }

 private:
  void add_pair(const Layout& layout, int first, int second) {
    const LoadSample& a = samples_[first];
    const LoadSample& b = samples_[second];
    pairs_.push_back({&layout,
                      {first, second},
                      paired(a.needed.force, b.needed.force),
                      paired(a.needed.torque, b.needed.torque),
                      contacts_.size(),
                      a.contacts.size()});
    const Pair curvature{curvature_of(a, weights_), curvature_of(b, weights_)};
    std::size_t c = 0;
    for (const auto& [body, count] : layout.bodies) {
      totals_.resize(std::max<std::size_t>(totals_.size(), body + 1));
      totals_[body].resize(samples_.size(), Vector::Zero());
      const Pair bound = curvature + count * (4 * weights_.change + 16 * weights_.bend);
      for (int i = 0; i < count; ++i, ++c) {
        contacts_.push_back({paired(a.contacts[c].arm, b.contacts[c].arm),
                             paired(a.contacts[c].normal, b.contacts[c].normal), bound,
                             1 / (bound + Pair{a.contacts[c].penalty, b.contacts[c].penalty})});
      }
    }
  }

  /// Steps each trial force down its gradient.
  template <bool kIsTied>
  void descend(const SamplePair& pair) {
    std::span left = std::span(contacts_).subspan(pair.first_contact, pair.contact_count);
    Vectors excess_force = -pair.force;
    Vectors excess_moment = -pair.moment;
    for (const ContactPair& contact : left) {
      excess_force += contact.trial;
      excess_moment += unfused_cross(contact.arm, contact.trial);
    }
    excess_moment = excess_moment * both(weights_.moment);
    for (const auto& [body, count] : pair.layout->bodies) {
      const std::span own = left.first(count);
      left = left.subspan(count);
      Vectors lever = {};             // the body's moment about the pivot, times its weight
      Vectors shared = excess_force;  // the part of the gradient that its contacts have in common
      if constexpr (kIsTied) {
        for (const ContactPair& contact : own) {
          lever += unfused_cross(contact.lever_arm(), contact.trial);
        }
        lever = lever * both(weights_.lever);
        shared += smoothness_of(pair, totals_[body]);
      }
      for (ContactPair& contact : own) {
        Vectors gradient = shared + unfused_cross(excess_moment, contact.arm);
        if constexpr (kIsTied) {
          gradient += unfused_cross(lever, contact.lever_arm());
        }
        contact.trial = (contact.trial * contact.bound - gradient) * contact.step;
      }
    }
  }

  void add_up(const SamplePair& pair) {
    std::size_t c = pair.first_contact;
    for (const auto& [body, count] : pair.layout->bodies) {
      Vectors total = {};
      for (int i = 0; i < count; ++i) {
        total += contacts_[c++].trial;
      }
      for (int lane = 0; lane < 2; ++lane) {
        totals_[body][pair.samples[lane]] = lane_of(total, lane);
      }
    }
  }

  TUMBLE_INLINE Vectors smoothness_of(const SamplePair& pair,
                                      const std::vector<Vector>& totals) const {
    const auto total = [&](int i) {
      return paired(totals[pair.samples[0] + i], totals[pair.samples[1] + i]);
    };
    // Nearly all samples have every neighbour, and constants let the compiler unroll that case.
    const Layout& layout = *pair.layout;
    return layout.last - layout.first == 4
               ? smoothness_gradient(weights_, total, -2, 2)
               : smoothness_gradient(weights_, total, layout.first, layout.last);
  }

  std::vector<LoadSample>& samples_;
  SharingWeights weights_;
  std::map<Layout, std::vector<int>> layouts_;  // with the samples of each
  std::vector<SamplePair> pairs_;
  std::vector<ContactPair> contacts_;
  std::vector<std::vector<Vector>> totals_;  // [body][sample], of the trial forces
};

}  // namespace
}  // namespace load_sharing

Wrench LoadSample::unexplained() const {
  Wrench left = needed;
  for (const LoadContact& contact : contacts) {
    left.add(-contact.force, contact.arm);
  }
  return left;
}

void share_loads(int count, const thresholds::SharingWeights& weights,
                 const std::function<LoadSample(int)>& make,
                 const std::function<void(int, const LoadSample&)>& take) {
  using namespace load_sharing;
  const bool is_tied = ties_samples(weights);
  const int at_once = is_tied ? kSamplesAtOnce : kSeparateSamplesAtOnce;
  // Each round carries a sample's influence two samples further.
  const int margin = is_tied ? 2 * weights.rounds : 0;
  for (int first = 0; first < count; first += at_once) {
    const int end = std::min(first + at_once, count);
    const int from = std::max(first - margin, 0);
    std::vector<LoadSample> samples;
    for (int k = from; k < std::min(end + margin, count); ++k) {
      samples.push_back(make(k));
    }
    Solver(samples, weights).solve();
    for (int k = first; k < end; ++k) {
      take(k, samples[k - from]);
    }
  }
}

}  // namespace tumble
