#include "host/skeleton/bone_map.h"

#include <algorithm>

#include "host/core/error.h"
#include "host/core/text.h"

namespace tumble::humanoid {

BoneMap resolve_bone_map(const BoneTree& tree, const std::map<std::string, std::string>& names) {
  BoneMap map;
  for (int b = 0; b < kPartCount; ++b) {
    const auto found = names.find(kNames[b]);
    map[b] = found == names.end() ? -1 : tree.find(found->second, "clip.bones." + found->first);
  }
  return map;
}

bool names_a_limb(const BoneMap& map) {
  return std::any_of(map.begin() + kLeftUpperArm, map.end(), [](int bone) { return bone >= 0; });
}

FourLimbs limbs_of(const BoneTree& tree, const BoneMap& map) {
  FourLimbs limbs;
  for (const Limb& limb : kLimbs) {
    LimbPair& pair = limb.is_leg ? limbs.legs : limbs.arms;
    for (int b = limb.upper; b <= limb.end(); ++b) {
      if (map[b] < 0) {
        throw InputError("{}: no bone was found for {}; name all twelve limb bones in clip.bones",
                         tree.path(), kNames[b]);
      }
      if (b > limb.upper) {
        const double length = tree.distance(map[b], map[b - 1]);
        if (!tree.is_under(map[b], map[b - 1]) || !(length > 0)) {
          throw InputError(
              "{}: {} is \"{}\", which is not further down the limb than {}, \"{}\"; correct "
              "clip.bones",
              tree.path(), kNames[b], excerpt(tree.bone(map[b]).name), kNames[b - 1],
              excerpt(tree.bone(map[b - 1]).name));
        }
        pair.length += length / 2;
      }
      pair.joints[limb.side > 0 ? 0 : 1][b - limb.upper] = map[b];
    }
  }
  for (const Limb& limb : kLimbs) {
    for (const Limb& other : kLimbs) {
      const int fork = tree.common_ancestor(map[limb.upper], map[other.upper]);
      if (other.upper != limb.upper && (fork < 0 || fork == map[limb.upper])) {
        throw InputError("{}: {} and {} are not separate limbs of one trunk; correct clip.bones",
                         tree.path(), kNames[limb.upper], kNames[other.upper]);
      }
    }
  }
  limbs.legs.hub = tree.common_ancestor(map[kLeftThigh], map[kRightThigh]);
  limbs.arms.hub = tree.common_ancestor(map[kLeftUpperArm], map[kRightUpperArm]);
  return limbs;
}

}  // namespace tumble::humanoid
