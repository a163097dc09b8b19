// A ragdoll, as the numbers that the step reads.
#pragma once

#include <memory>
#include <span>

#include "host/ragdoll/ragdoll.h"
#include "kernels/data/character.h"

namespace tumble {

struct Conditions {
  double gravity = 9.81;
  double friction = 0;
  kernel::ControllerModel<double> controller{};
};

struct StartState {
  Pose pose;
  std::vector<Vector> spin;          // of each body, in the world
  Vector velocity = Vector::Zero();  // of the root's origin
};

/// Whether two ragdolls can share a batch.
bool same_topology(const Ragdoll& a, const Ragdoll& b);

std::unique_ptr<kernel::Topology> make_topology(const Ragdoll& ragdoll);

/// `numbers` is zero, and as long as `tile_size(topology).record`.
void fill_record(const kernel::Topology& topology, const Ragdoll& ragdoll,
                 const Conditions& conditions, const StartState& start, std::span<float> numbers);

/// The float nearest a multiple of 2⁻³⁰. What is left of a double's rounding errors, which differ
/// between mathematics libraries, does not survive it.
float to_float(double value);

}  // namespace tumble
