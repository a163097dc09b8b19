#pragma once

#include "kernels/cpu/searcher.h"
#include "kernels/data/stepper.h"

namespace tumble::kernel::cpu {

std::unique_ptr<Stepper> make_stepper(const InstructionSet& set, ForEach for_each);

/// Begins the batch's episodes, and stores that state. `kept` gets `tile_size().kept` numbers for
/// each episode, in a form that a stepper on any device can take.
void begin_episodes(const Batch& batch, const InstructionSet& set, float* kept);

}  // namespace tumble::kernel::cpu
