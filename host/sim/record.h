// Converts a character into its record: the flat array of floats that the step reads.
#pragma once

#include <memory>
#include <span>

#include "host/episode/character.h"
#include "host/source/source.h"
#include "kernels/data/character.h"

namespace tumble {

struct Conditions {
  double step_rate = 240;
  double lost_distance = 0.5;
  double alarm_distance = 0, reaction_time = 0;  // for the reflexes
};

struct StartState {
  Pose pose;
  std::vector<Vector> angular_velocity;  // of each body, in the world
  Vector velocity = Vector::Zero();      // of the root's origin
};

/// Whether two ragdolls can share a batch.
bool same_topology(const Ragdoll& a, const Ragdoll& b);

/// The topology of a bare ragdoll, with no trunk marked and no sensors.
std::unique_ptr<kernel::Topology> make_topology(const Ragdoll& ragdoll, int obstacles = 0);
/// `has_controls` is for characters that follow a policy.
std::unique_ptr<kernel::Topology> make_topology(const Source& source, bool has_controls = false);

/// The number of axes about which the joints turn.
int count_controls(const Ragdoll& ragdoll);

void fill_drives(std::span<const kernel::BodyDrive<double>> drives, float* numbers);

/// `numbers` must be zeroed, and `tile_size(topology).record` long.
void fill_record(const kernel::Topology& topology, const CharacterInstance& character,
                 const Conditions& conditions, std::span<const kernel::BodyDrive<double>> drives,
                 const StartState& start, std::span<float> numbers);

/// Rounds to a multiple of 2⁻³⁰ and then to a float. That removes the rounding errors of doubles,
/// which differ between mathematics libraries.
float to_float(double value);

}  // namespace tumble
