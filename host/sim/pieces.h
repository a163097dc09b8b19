// What the back ends share in making a Piece.
#pragma once

#include <span>

#include "host/sim/backend.h"

namespace tumble {

/// Whether the job stores this output, and its characters can make it other than zero.
bool is_produced(const Job& job, kernel::Output output);

/// Of the outputs that are produced.
std::size_t frame_bytes(const Job& job, const Episode& episode);

/// With room for every planned frame, and no results yet.
Piece empty_piece(const Job& job, std::vector<Episode> episodes);

/// Takes each episode's result from its lane, and closes the gaps that failed episodes left.
void finish_piece(Piece& piece, std::span<const int> lanes,
                  std::span<const kernel::EpisodeResult> results);

}  // namespace tumble
