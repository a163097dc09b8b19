// The job files of datasets/presets/, built into the program.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tumble {

std::vector<std::string> preset_names();

/// datasets/walk.bvh, which is built in too.
std::string_view sample_clip();

/// A preset's TOML, or nothing if there is no such preset.
std::string_view preset_text(std::string_view name);

}  // namespace tumble
