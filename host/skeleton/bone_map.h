// The user's own choice of bones for the humanoid's bodies.
#pragma once

#include <map>

#include "host/model/humanoid.h"
#include "host/skeleton/limb_search.h"

namespace tumble::humanoid {

/// For each body, its bone, or −1 where none was chosen.
using BoneMap = std::array<int, kPartCount>;

/// Throws InputError for a bone that the skeleton does not have.
BoneMap resolve_bone_map(const BoneTree& tree, const std::map<std::string, std::string>& names);

bool names_a_limb(const BoneMap& map);

/// The limbs that a map names, left first. Throws InputError unless they are four, on one trunk.
FourLimbs limbs_of(const BoneTree& tree, const BoneMap& map);

}  // namespace tumble::humanoid
