// A ragdoll as an editable TOML file. docs/reference/rigs.md describes the format.
#pragma once

#include <string>

#include "host/fit/fit.h"

namespace tumble {

inline constexpr int kRigFileVersion = 1;

/// `bones` names the bone at each body's origin.
std::string to_rig_file(const Ragdoll& ragdoll, bool is_humanoid,
                        const std::vector<std::string>& bones);

/// Throws InputError, with the line.
RigAsset read_rig_file(const std::string& path);

}  // namespace tumble
