// Draws a frame by casting rays, so that it needs no display.
#pragma once

#include "host/view/showing.h"

namespace tumble {

using Colour = Vector;  // red, green and blue, from 0 to 1

struct Canvas {
  int width, height;
  std::vector<std::uint8_t> pixels;

  Canvas(int across, int down, const Colour& ground);
  /// A pixel's three bytes.
  std::uint8_t* at(int x, int y) { return &pixels[(std::size_t{1} * y * width + x) * 3]; }
  /// Pixels outside the canvas are ignored.
  void set(int x, int y, const Colour& colour, double opacity = 1);
  /// `other` must fit.
  void paste(const Canvas& other, int left, int top);
};

inline const std::array<Colour, kForceKinds> kArrowColours{
    {{0.1, 0.62, 0.35}, {0.85, 0.15, 0.2}, {0.6, 0.3, 0.85}}};
inline const Colour kGhostColour{0.25, 0.5, 0.9};

struct Camera {
  Vector target;
  double span;     // the picture's width in metres, at the target
  double azimuth;  // of the eye, from +X
};

/// Draws a frame into a square of the canvas, which must fit.
void draw_frame(Canvas& canvas, int left, int top, int side, const ShownEpisode& episode,
                const ShownFrame& frame, const Camera& camera);

}  // namespace tumble
