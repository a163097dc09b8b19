// Compiled once for each vector instruction set, with a macro that names the result.
#include "kernels/cpu/pack.h"
#include "kernels/cpu/tile_entry.h"

namespace tumble::kernel::cpu {

static_assert(kLanes<HWY_NAMESPACE::Pack> == TUMBLE_TILE_LANES,
              "the flags chose another instruction set");

constexpr Kernels TUMBLE_KERNELS = kernels_for<HWY_NAMESPACE::Pack>();

}  // namespace tumble::kernel::cpu
