// What the reader and the writer of FBX share.
#pragma once

namespace tumble::fbx {

inline constexpr double kTicksPerSecond = 46'186'158'000;

}  // namespace tumble::fbx
