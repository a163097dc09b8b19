// The schedule of the step for a team of GPU threads. See kernels/physics/team.h for its rules.
//
// A warp holds four characters. Thread t works on character t % 4, and is member t / 4 of its team,
// so neighbouring threads touch neighbouring floats. Members take a loop's indices in turn. The
// whole warp meets before and after each loop, and between the levels of a sweep.
#pragma once

#include "kernels/cuda/warp_lane.h"
#include "kernels/physics/team.h"

namespace tumble::kernel {

template <>
inline constexpr int kTeamSize<cuda::TeamReal> = cuda::kTeam;

// The host's pass over this file needs the declarations alone.
#ifdef __CUDA_ARCH__
#define TUMBLE_ON_DEVICE(expression) (expression)
#else
#define TUMBLE_ON_DEVICE(expression) 0
#endif

template <>
struct Team<cuda::TeamReal> {
  TUMBLE_INLINE static bool any_of(bool mask) { return ballot(mask) != 0; }

  /// The step's code is larger than a multiprocessor's instruction cache. Warps that drift apart
  /// evict each other's, which costs an H100 a fifth of its speed. A warp that has ended is not
  /// waited for.
  TUMBLE_INLINE static void align() { static_cast<void>(TUMBLE_ON_DEVICE(__syncthreads())); }

  template <class Work>
  TUMBLE_INLINE static void once(const Work& work) {
    meet();
    if (member() == 0) {
      work();
    }
    meet();
  }

  template <class Work>
  TUMBLE_INLINE static void each(int count, const Work& work) {
    meet();
    share(0, count, work);
  }

  template <class T, class Term, class Combine>
  TUMBLE_INLINE static T fold(int count, T first, const Term& term, const Combine& combine) {
    meet();
#pragma unroll 1
    for (int start = 0; any_of(start < count); start += kSize) {
      T partial = first;
      if (start + member() < count) {
        partial = term(start + member());
      }
#pragma unroll
      for (int from = 0; from < kSize; ++from) {
        const T other = zip_reals<R>(partial, partial, [&](float number, float /*same*/) {
          return R(TUMBLE_ON_DEVICE(__shfl_sync(kWholeWarp, number, thread_of(from))));
        });
        if (start + from < count) {
          first = combine(first, other);
        }
      }
    }
    meet();
    return first;
  }

  template <class Prepare, class Work>
  TUMBLE_INLINE static void inward(const Tree& tree, const Prepare& prepare, const Work& work) {
    each(tree.bodies, prepare);
#pragma unroll 1
    for (int level = 0; level < tree.levels; ++level) {
      each_of_level(tree, level, work);
    }
  }

  template <class Work, class Finish>
  TUMBLE_INLINE static void outward(const Tree& tree, const Work& work, const Finish& finish) {
    meet();
#pragma unroll 1
    for (int level = tree.levels - 1; level >= 0; --level) {
      each_of_level(tree, level, work);
    }
    each(tree.bodies, finish);
  }

  template <class Make, class Put>
  TUMBLE_INLINE static int compact(int count, const Make& make, const Put& put) {
    const unsigned team = kFirstTeam << thread_of(0);
    const unsigned before = (1U << thread()) - 1;
    int kept = 0;
    meet();
#pragma unroll 1
    for (int start = 0; any_of(start < count); start += kSize) {
      decltype(make(0)) item{};
      if (start + member() < count) {
        item = make(start + member());
      }
      const unsigned keepers = ballot(item.is_kept) & team;
      if (item.is_kept) {
        put(kept + TUMBLE_ON_DEVICE(__popc(keepers & before)), item);
      }
      kept += TUMBLE_ON_DEVICE(__popc(keepers));
    }
    meet();
    return kept;
  }

 private:
  using R = cuda::TeamReal;
  static constexpr int kSize = cuda::kTeam;
  static constexpr int kCharacters = cuda::kWarpSize / kSize;
  static constexpr unsigned kWholeWarp = 0xFFFFFFFF;
  static constexpr unsigned kFirstTeam = kWholeWarp / ((1U << kCharacters) - 1);  // its threads

  /// A block's warps lie along its second dimension.
  TUMBLE_INLINE static unsigned thread() { return TUMBLE_ON_DEVICE(threadIdx.x); }
  TUMBLE_INLINE static int member() { return static_cast<int>(thread() / kCharacters); }
  TUMBLE_INLINE static int thread_of(int member) {
    return member * kCharacters + static_cast<int>(thread() % kCharacters);
  }
  TUMBLE_INLINE static unsigned ballot([[maybe_unused]] bool mask) {
    return TUMBLE_ON_DEVICE(__ballot_sync(kWholeWarp, mask));
  }
  TUMBLE_INLINE static void meet() { static_cast<void>(TUMBLE_ON_DEVICE(__syncwarp())); }

  template <class Work>
  TUMBLE_INLINE static void share(int first, int end, const Work& work) {
#pragma unroll 1
    for (int i = first + member(); i < end; i += kSize) {
      work(i);
    }
    meet();
  }

  template <class Work>
  TUMBLE_INLINE static void each_of_level(const Tree& tree, int level, const Work& work) {
    share(tree.level_start[level], tree.level_start[level + 1],
          [&](int i) { work(tree.order[i]); });
  }
};

#undef TUMBLE_ON_DEVICE

}  // namespace tumble::kernel
