// The two ways to map characters to threads, and the choice between them.
//
// A `Work` has the rig's `count`, `rig()` on the device, the `variant()` that it needs, and
// run<V>(), which takes a character's number and its TileMemory. The team mapping has a kernel for
// each variant that the Work `compiles`. The mapping with one thread for a character is seldom
// faster, and has only the general kernel.
#pragma once

#include <bit>
#include <map>
#include <mutex>
#include <tuple>

#include "kernels/cuda/runtime.h"
#include "kernels/data/character.h"
#include "kernels/physics/variant.h"

#ifdef __CUDACC__
#include "kernels/cuda/warp_team.h"
#endif

namespace tumble::kernel::cuda {

/// A tile for each warp.
struct Tiles {
  float* floats;
  int reals;  // in each

  template <class R>
  TUMBLE_INLINE R* of(int character) const {
    const int lane = character % static_cast<int>(sizeof(R) / sizeof(float));
    return reinterpret_cast<R*>(floats + std::int64_t{character - lane} * reals + lane);
  }
};

template <class Work>
struct ByThread {
  Work work;
  Tiles tiles;

  TUMBLE_INLINE void operator()(int character) const {
    work.template run<Variant::kGeneral>(character,
                                         TileMemory<ThreadReal>{tiles.of<ThreadReal>(character)});
  }
};

#ifdef __CUDACC__

/// A block's shared memory holds the tree, and then each of its warps' hot Reals.
inline constexpr int kTreeBytes = (sizeof(Tree) + 15) / 16 * 16;
inline constexpr int kMaxTeamWarps = 8;  // in a block, which their registers limit

TUMBLE_INLINE int warp_bytes(const RigSize& count) {
  return tile_size(count).shared * static_cast<int>(sizeof(TeamReal));
}

inline int max_shared_bytes() {
  int limit = 0;
  check(cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, current_device()),
        "asking for the shared memory");
  return limit;
}

/// A multiprocessor takes one block at a time. The blocks are as even as the fewest waves allow.
inline int warps_in_a_block(const RigSize& count, int warps) {
  const int most = std::min(kMaxTeamWarps, (max_shared_bytes() - kTreeBytes) / warp_bytes(count));
  const int processors = count_multiprocessors();
  const int each = (warps + processors - 1) / processors;
  const int waves = (each + most - 1) / most;
  return (each + waves - 1) / waves;
}

/// Every team of a warp runs, so `Work` must cope with characters past its last.
template <class Work, Variant V>
__global__ void each_team(const __grid_constant__ Work work, Tiles tiles, int first, int end) {
  extern __shared__ int shared_words[];
  const int* tree = reinterpret_cast<const int*>(&work.rig().tree);
  for (unsigned i = threadIdx.y * kWarpSize + threadIdx.x; i < sizeof(Tree) / sizeof(int);
       i += blockDim.y * kWarpSize) {
    shared_words[i] = tree[i];
  }
  __syncthreads();
  constexpr unsigned kCharacters = kWarpSize / kTeam;
  const unsigned lane = threadIdx.x % kCharacters;
  const int leader =
      first + static_cast<int>((blockIdx.x * blockDim.y + threadIdx.y) * kCharacters);
  if (leader >= end) {
    return;
  }
  const int character = leader + static_cast<int>(lane);
  TeamReal* tile = tiles.of<TeamReal>(character);
  int* hot = shared_words + (kTreeBytes + threadIdx.y * warp_bytes(work.count)) / sizeof(int);
  work.template run<V>(character,
                       TileMemory<TeamReal>{tile, tile, reinterpret_cast<TeamReal*>(hot + lane),
                                            reinterpret_cast<const Tree*>(shared_words)});
}

template <class Work, Variant V>
inline constexpr Variant kCompiled = Work::compiles(V) ? V : Variant::kGeneral;

template <class Work>
auto team_kernel(Variant variant) {
  switch (variant) {
    case Variant::kUnpowered:
      return each_team<Work, kCompiled<Work, Variant::kUnpowered>>;
    case Variant::kPowered:
      return each_team<Work, kCompiled<Work, Variant::kPowered>>;
    case Variant::kSoft:
      return each_team<Work, kCompiled<Work, Variant::kSoft>>;
    default:
      return each_team<Work, Variant::kGeneral>;
  }
}

/// Lets the kernels have all the shared memory that a block can. Returns whether the rig fits.
template <class Work>
bool prepare_teams(const RigSize& count) {
  const int limit = max_shared_bytes();
  for (const Variant variant :
       {Variant::kUnpowered, Variant::kPowered, Variant::kSoft, Variant::kGeneral}) {
    if (variant == Variant::kGeneral || Work::compiles(variant)) {
      check(cudaFuncSetAttribute(team_kernel<Work>(variant),
                                 cudaFuncAttributeMaxDynamicSharedMemorySize, limit),
            "asking for the shared memory");
    }
  }
  return kTreeBytes + warp_bytes(count) <= limit;
}

#else

/// Thrust's CPP system has no warps.
template <class Work>
bool prepare_teams(const RigSize& /*count*/) {
  return false;
}

#endif

/// The work of one launch, in steps of one body, for each multiprocessor. That takes an H100 about
/// 0.1 s, which hides the cost of a launch, and leaves a slower card far from a display driver's
/// watchdog.
inline constexpr std::int64_t kLaunchWork = 500'000;

/// How many steps of one character a launch may take.
inline std::int64_t launch_budget(const RigSize& count) {
  return kLaunchWork * count_multiprocessors() / count.bodies;
}

/// Takes `steps` of each character, in as many launches as that needs. `team` is 1, or `kTeam`
/// where `prepare_teams` allows it.
template <class Work>
void launch_characters(const Stream& stream, const Work& work, int characters, int steps,
                       Tiles tiles, [[maybe_unused]] int team) {
  const auto each = static_cast<int>(std::clamp<std::int64_t>(
      launch_budget(work.count) / std::max(steps, 1) / kWarpSize * kWarpSize, kWarpSize, 1 << 30));
  for (int first = 0; first < characters; first += each) {
    const int count = std::min(each, characters - first);
#ifdef __CUDACC__
    if (team == kTeam) {
      const int warps = (count * kTeam + kWarpSize - 1) / kWarpSize;
      const int together = warps_in_a_block(work.count, warps);
      const auto kernel = team_kernel<Work>(work.variant());
      kernel<<<(warps + together - 1) / together, dim3(kWarpSize, together),
               kTreeBytes + together * warp_bytes(work.count), stream.handle()>>>(
          work, tiles, first, first + count);
      check(cudaGetLastError(), "launching the step");
      continue;
    }
#endif
    stream.launch(ByThread<Work>{work, tiles}, first + count, first);
  }
}

/// Resolves `asked` to a team size. With `kAutoTeam`, time(team) is called for each size, unless
/// the same kind of work has been timed with about as many characters.
template <class Work, class Time>
int choose_team(int asked, const RigSize& count, int size, int kind, const Time& time) {
  if (asked == 1 || !prepare_teams<Work>(count)) {
    return 1;
  }
  if (asked == kTeam) {
    return kTeam;
  }
  static std::mutex mutex;
  static std::map<std::tuple<int, int, int, int>, int> known;
  const std::lock_guard lock(mutex);
  int& faster = known[{current_device(), tile_size(count).whole,
                       std::bit_width(static_cast<unsigned>(size)), kind}];
  if (faster == 0) {
    // The first launch of a kernel also loads it.
    const auto second_time = [&](int team) { return time(team), time(team); };
    faster = second_time(1) < second_time(kTeam) ? 1 : kTeam;
  }
  return faster;
}

}  // namespace tumble::kernel::cuda
