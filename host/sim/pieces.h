// What the back ends share in making a Piece.
#pragma once

#include <span>

#include "host/sim/backend.h"

namespace tumble {

std::size_t frame_bytes(const OutputSet& outputs, const Episode& episode);

void allocate_rows(Piece& piece, const OutputSet& outputs, kernel::FrameDims shape,
                   std::int64_t rows);

/// Allocates a piece with room for every planned frame.
Piece empty_piece(const OutputSet& outputs, std::vector<Episode> episodes);

/// Takes each episode's result from its lane, and closes the gaps that failed episodes left.
void finish_piece(Piece& piece, std::span<const int> lanes,
                  std::span<const kernel::EpisodeResult> results);

}  // namespace tumble
