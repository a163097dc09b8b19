// The matrix product that learning is built on. A library's would add in an order that depends on
// the processor's caches and vectors, and so would give other gains on another machine.
#pragma once

#include "kernels/search/learning.h"

namespace tumble::kernel {

/// `Rows` rows and two vectors of columns, which stay in registers.
template <class R, int Rows, bool Subtracts>
TUMBLE_INLINE void multiply_panel(const MatrixProduct& p, int row, int column) {
  float* to = p.sum + row * p.sum_stride + column;
  R sums[Rows][2];
  // With the widest vectors, the last panel may have only one.
  const int second = column + kLanes<R> < p.columns ? kLanes<R> : 0;
  TUMBLE_UNROLL
  for (int i = 0; i < Rows; ++i) {
    sums[i][0] = load_lanes<R>(to + i * p.sum_stride);
    sums[i][1] = load_lanes<R>(to + i * p.sum_stride + second);
  }
  const float* left = p.left + row * p.left_row_stride;
  const float* right = p.right + column;
  for (int k = 0; k < p.depth; ++k, left += p.left_depth_stride, right += p.right_stride) {
    const R low = load_lanes<R>(right);
    const R high = load_lanes<R>(right + second);
    TUMBLE_UNROLL
    for (int i = 0; i < Rows; ++i) {
      const R factor(left[i * p.left_row_stride]);
      sums[i][0] = Subtracts ? nmadd(factor, low, sums[i][0]) : madd(factor, low, sums[i][0]);
      sums[i][1] = Subtracts ? nmadd(factor, high, sums[i][1]) : madd(factor, high, sums[i][1]);
    }
  }
  TUMBLE_UNROLL
  for (int i = 0; i < Rows; ++i) {
    store_lanes(sums[i][0], to + i * p.sum_stride);
    store_lanes(sums[i][1], to + i * p.sum_stride + second);
  }
}

template <class R, bool Subtracts>
TUMBLE_STAGE void multiply_panels(const MatrixProduct& p) {
  constexpr int kRows = 4;
  for (int column = 0; column < p.columns; column += 2 * kLanes<R>) {
    int row = 0;
    for (; row + kRows <= p.rows; row += kRows) {
      multiply_panel<R, kRows, Subtracts>(p, row, column);
    }
    for (; row < p.rows; ++row) {
      multiply_panel<R, 1, Subtracts>(p, row, column);
    }
  }
}

template <class R>
TUMBLE_INLINE void multiply(const MatrixProduct& product) {
  product.subtracts ? multiply_panels<R, true>(product) : multiply_panels<R, false>(product);
}

}  // namespace tumble::kernel
