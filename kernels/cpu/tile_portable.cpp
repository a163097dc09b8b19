#include "kernels/cpu/tile_entry.h"

namespace tumble::kernel::cpu {

constexpr Kernels kernels_portable = kernels_for<float>();

}  // namespace tumble::kernel::cpu
