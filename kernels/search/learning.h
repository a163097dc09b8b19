// The interface between the host's learning of a policy and the CPU's vector kernels.
#pragma once

#include "kernels/data/batch.h"
#include "kernels/search/search.h"

namespace tumble::kernel {

TUMBLE_INLINE constexpr int in_whole_blocks(int count) {
  return (count + kBlock - 1) / kBlock * kBlock;
}

/// The layout of a sample, which is what one character did over one period. The causes come first:
/// the gains' inputs, and the chosen controls. The effects follow: the change in each coordinate,
/// and the errors at the period's end.
struct SampleLayout {
  /// The centre of mass's position and velocity, and the change in that velocity. The errors in the
  /// bodies' positions, less the horizontal drift, follow these.
  static constexpr int kCentreErrors = 9;

  int controls, causes;
  int errors, width;

  TUMBLE_INLINE SampleLayout(const RigSize& rig, const PolicyLayout& policy)
      : controls(policy.inputs),
        causes(in_whole_blocks(controls + rig.controls)),
        errors(causes + policy.coordinates),
        width(in_whole_blocks(errors + kCentreErrors + 3 * rig.bodies)) {}
};

/// Some periods of a crowd of bodies that follow one policy.
struct CrowdRun {
  Batch batch = {};
  int periods = 0;
  float noise = 0;         // rad, on each control
  std::uint64_t draw = 0;  // chooses the noise
  /// A body that is further than `radius` from the plan is drawn back to `return_radius`.
  float radius = 0, return_radius = 0;
  float* distances = nullptr;  // [period][body], before any drawing back
  float* samples = nullptr;    // [period][body][SampleLayout::width], or null
};

/// sum[i][j] += Σₖ left(i, k) · right[k][j]. Each sum is taken in the order of k, whatever the
/// vector's width.
struct MatrixProduct {
  float* sum;
  const float* left;
  const float* right;
  int rows, columns, depth;  // the columns are whole blocks
  std::int64_t sum_stride, right_stride;
  std::int64_t left_row_stride, left_depth_stride;
  bool subtracts = false;
};

}  // namespace tumble::kernel
