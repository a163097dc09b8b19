// The soft layer of soles and flesh, which lies outside the shapes. docs/reference/scenes.md
// explains the values.
#pragma once

#include "host/model/ragdoll.h"

namespace tumble {

/// Gives every body its default padding. A humanoid's feet are raised into theirs, so that it
/// stands as tall as it does on hard soles.
void add_padding(Ragdoll& ragdoll, bool is_humanoid);

/// Two layers that press on each other, as one. The damping is exact for slow compression.
Padding in_series(const Padding& first, const Padding& second);

}  // namespace tumble
