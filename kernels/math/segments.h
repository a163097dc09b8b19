#pragma once

#include "kernels/math/vec3.h"

namespace tumble::kernel {

/// Segments whose angle has a smaller squared sine count as parallel.
inline constexpr float kParallel = 1e-4F;

/// How far along each of two segments their closest points lie. `apart` is from the second's
/// centre to the first's.
template <class R>
TUMBLE_INLINE void closest_points(const Vec3<R>& apart, const Vec3<R>& axis_a, const R& half_a,
                                  const Vec3<R>& axis_b, const R& half_b, R& along_a, R& along_b) {
  const R cosine = dot(axis_a, axis_b);
  const R on_a = dot(axis_a, apart);
  const R on_b = dot(axis_b, apart);
  const R sine_squared = max(nmadd(cosine, cosine, R(1)), R(kParallel));
  const R guess = clamp<R>(madd(cosine, on_b, -on_a) / sine_squared, -half_a, half_a);
  along_b = clamp<R>(madd(guess, cosine, on_b), -half_b, half_b);
  along_a = clamp<R>(madd(along_b, cosine, -on_a), -half_a, half_a);
}

}  // namespace tumble::kernel
