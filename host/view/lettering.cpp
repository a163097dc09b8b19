#include "host/view/lettering.h"

#include "host/core/text.h"

namespace tumble {
namespace {

constexpr std::string_view kLetters = "0123456789abcdefghijklmnopqrstuvwxyz .,:-_()?";

/// For each of those, seven rows of five bits.
constexpr std::uint8_t kLetterRows[kLetters.size()][7] = {
    {14, 17, 19, 21, 25, 17, 14}, {4, 12, 4, 4, 4, 4, 14},      {14, 17, 1, 6, 8, 16, 31},
    {30, 1, 1, 14, 1, 1, 30},     {18, 18, 18, 31, 2, 2, 2},    {31, 16, 30, 1, 1, 17, 14},
    {14, 16, 16, 30, 17, 17, 14}, {31, 1, 2, 4, 4, 4, 4},       {14, 17, 17, 14, 17, 17, 14},
    {14, 17, 17, 15, 1, 1, 14},   {14, 17, 17, 31, 17, 17, 17}, {30, 17, 17, 30, 17, 17, 30},
    {15, 16, 16, 16, 16, 16, 15}, {30, 17, 17, 17, 17, 17, 30}, {31, 16, 16, 30, 16, 16, 31},
    {31, 16, 16, 30, 16, 16, 16}, {15, 16, 16, 19, 17, 17, 15}, {17, 17, 17, 31, 17, 17, 17},
    {14, 4, 4, 4, 4, 4, 14},      {1, 1, 1, 1, 1, 17, 14},      {17, 18, 20, 24, 20, 18, 17},
    {16, 16, 16, 16, 16, 16, 31}, {17, 27, 21, 21, 17, 17, 17}, {17, 25, 21, 19, 17, 17, 17},
    {14, 17, 17, 17, 17, 17, 14}, {30, 17, 17, 30, 16, 16, 16}, {14, 17, 17, 17, 21, 18, 13},
    {30, 17, 17, 30, 18, 17, 17}, {15, 16, 16, 14, 1, 1, 30},   {31, 4, 4, 4, 4, 4, 4},
    {17, 17, 17, 17, 17, 17, 14}, {17, 17, 17, 17, 10, 10, 4},  {17, 17, 17, 21, 21, 27, 17},
    {17, 17, 10, 4, 10, 17, 17},  {17, 17, 10, 4, 4, 4, 4},     {31, 1, 2, 4, 8, 16, 31},
    {0, 0, 0, 0, 0, 0, 0},        {0, 0, 0, 0, 0, 0, 4},        {0, 0, 0, 0, 0, 4, 8},
    {0, 0, 4, 0, 0, 4, 0},        {0, 0, 0, 14, 0, 0, 0},       {0, 0, 0, 0, 0, 0, 31},
    {2, 4, 8, 8, 8, 4, 2},        {8, 4, 2, 2, 2, 4, 8},        {14, 17, 1, 6, 4, 0, 4}};

}  // namespace

int draw_text(Canvas& canvas, int left, int top, std::string_view text, const Colour& colour) {
  constexpr int kDot = kLetterHeight / 7;
  for (const char letter : lower_case(as_utf8(text))) {
    // A letter's later bytes, in UTF-8.
    if ((letter & 0xC0) == 0x80) {
      continue;
    }
    const std::uint8_t* rows = kLetterRows[std::min(kLetters.find(letter), kLetters.size() - 1)];
    for (int y = 0; y < kLetterHeight; ++y) {
      for (int x = 0; x < 5 * kDot; ++x) {
        if ((rows[y / kDot] >> (4 - x / kDot) & 1) != 0) {
          canvas.set(left + x, top + y, colour);
        }
      }
    }
    left += 6 * kDot;
  }
  return left;
}

}  // namespace tumble
