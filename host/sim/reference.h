// An episode's clip at the step rate.
#pragma once

#include <span>

#include "host/job/episode.h"
#include "host/sim/record.h"

namespace tumble {

/// The clip's pose and velocity at the episode's start. A simulated character is lifted clear of
/// the floor, and gets the lift and the velocity that it drew.
StartState start_state(const Job& job, const Episode& episode);

/// How many floats `fill_reference` writes: none if the character is unpowered.
std::size_t reference_size(const Job& job, const Episode& episode);

/// In the layout of kernels/data/batch.h.
void fill_reference(const Job& job, const Episode& episode, std::span<float> rows);

/// Whether one reference serves both.
bool same_reference(const Episode& a, const Episode& b);

}  // namespace tumble
