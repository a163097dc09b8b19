#include "kernels/cpu/launcher.h"

#include "kernels/cpu/aligned_floats.h"
#include "kernels/cpu/float_mode.h"

namespace tumble::kernel::cpu {

std::vector<InstructionSet> instruction_sets() {
  std::vector<InstructionSet> sets;
#if defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  if (avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512cd")) {
    sets.push_back({"avx512", 16, run_tile_avx512, run_search_avx512});
  }
  if (avx2) {
    sets.push_back({"avx2", 8, run_tile_avx2, run_search_avx2});
  }
#elif defined(__aarch64__)
  sets.push_back({"neon", 4, run_tile_neon, run_search_neon});
#endif
  sets.push_back({"portable", 1, run_tile_portable, run_search_portable});
  return sets;
}

void run(const Batch& batch, const InstructionSet& set) {
  const DefaultFloatMode mode;
  AlignedFloats tile(std::int64_t{tile_size(*batch.rig).whole} * set.lanes);
  for (int first = 0; first < batch.episodes; first += set.lanes) {
    set.run_tile(batch, {first, tile.data()});
  }
}

}  // namespace tumble::kernel::cpu
