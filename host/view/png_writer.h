#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace tumble {

/// `pixels` holds RGB rows, from the top.
std::string to_png(std::span<const std::uint8_t> pixels, int width, int height);

}  // namespace tumble
