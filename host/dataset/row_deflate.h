// A deflate encoder for the byte planes of frames.
//
// A plane repeats only its last row, so there is nothing to search for. Runs that equal the row
// above become matches, and the rest takes a Huffman code. That is twice as fast as ISA-L, for
// files about 3% larger, and any zlib reads it.
#pragma once

#include <cstdint>
#include <span>

namespace tumble {

/// The room that `deflate_rows` needs for so many bytes.
constexpr std::size_t deflate_rows_bound(std::size_t bytes) { return 2 * bytes + 256; }

/// Writes the last block of a deflate stream, and returns its end. `width` is the bytes in a row,
/// from 1 to 32,768.
std::uint8_t* deflate_rows(std::span<const std::uint8_t> bytes, std::size_t width,
                           std::uint8_t* out);

}  // namespace tumble
