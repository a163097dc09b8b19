#include "host/view/lettering.h"

#include <ft2build.h>
#include FT_FREETYPE_H

#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>

#include "host/core/bytes.h"
#include "host/core/text.h"

// The font is built into the program, since a cluster's nodes may have none.
asm(".pushsection .rodata\n"
    "kFontStart: .incbin \"" TUMBLE_FONT
    "\"\n"
    "kFontEnd:\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const FT_Byte kFontStart[], kFontEnd[];

namespace tumble {
namespace {

struct Glyph {
  int left, top, width, advance;  // in pixels, from the pen's place on the baseline
  std::vector<std::uint8_t> coverage;
};

/// Renders each letter once.
class Font {
 public:
  Font() {
    FT_Library library = nullptr;
    FT_Init_FreeType(&library);
    library_.reset(library);
    if (FT_New_Memory_Face(library, kFontStart, kFontEnd - kFontStart, 0, &face_) != 0 ||
        FT_Set_Pixel_Sizes(face_, 0, kFontSize) != 0) {
      throw std::runtime_error("the font that was built into this program cannot be read");
    }
  }

  const Glyph& glyph(char32_t letter) {
    const std::lock_guard lock(mutex_);
    const auto [place, is_new] = glyphs_.try_emplace(letter);
    if (is_new) {
      place->second = render(letter);
    }
    return place->second;
  }

 private:
  Glyph render(char32_t letter) {
    FT_Load_Char(face_, letter, FT_LOAD_RENDER | FT_LOAD_TARGET_LIGHT);
    const FT_GlyphSlotRec& slot = *face_->glyph;
    Glyph glyph{slot.bitmap_left,
                -slot.bitmap_top,
                static_cast<int>(slot.bitmap.width),
                static_cast<int>(slot.advance.x / 64),
                {}};
    for (int y = 0; y < static_cast<int>(slot.bitmap.rows); ++y) {
      std::copy_n(slot.bitmap.buffer + y * slot.bitmap.pitch, glyph.width,
                  std::back_inserter(glyph.coverage));
    }
    return glyph;
  }

  std::unique_ptr<FT_LibraryRec_, FT_Error (*)(FT_Library)> library_{nullptr, FT_Done_FreeType};
  FT_Face face_ = nullptr;
  std::mutex mutex_;
  std::map<char32_t, Glyph> glyphs_;
};

}  // namespace

int draw_text(Canvas& canvas, int left, int top, std::string_view text, const Colour& colour) {
  static Font font;
  const std::string letters = convert_text(printable(text), "UTF-8", "UTF-32LE").value();
  for (std::size_t at = 0; at < letters.size(); at += sizeof(char32_t)) {
    const Glyph& glyph = font.glyph(number_at<char32_t>(letters, at));
    for (int i = 0; i < std::ssize(glyph.coverage); ++i) {
      canvas.set(left + glyph.left + i % glyph.width, top + kBaseline + glyph.top + i / glyph.width,
                 colour, glyph.coverage[i] / 255.0);
    }
    left += glyph.advance;
  }
  return left;
}

void draw_legend(Canvas& canvas, int left, int top) {
  for (const auto& [name, colour] : {std::pair("ground ", kArrowColours[kGround]),
                                     {"push ", kArrowColours[kPush]},
                                     {"assist ", kArrowColours[kAssist]},
                                     {"reference", kGhostColour}}) {
    left = draw_text(canvas, left, top, name, colour) + 12;
  }
}

}  // namespace tumble
