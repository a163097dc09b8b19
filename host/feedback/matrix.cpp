#include "host/feedback/matrix.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace tumble {
namespace {

/// Rows that are eliminated together, so that most of the work is in products of that height.
constexpr int kPanelRows = 4;

}  // namespace

void MatrixView::assign(const MatrixView& other) const {
  for (int i = 0; i < rows; ++i) {
    if (column_stride == 1 && other.column_stride == 1) {
      std::copy_n(&other(i, 0), columns, &(*this)(i, 0));
      continue;
    }
    for (int j = 0; j < columns; ++j) {
      (*this)(i, j) = other(i, j);
    }
  }
}

void MatrixView::scale(float factor) const {
  for (int i = 0; i < rows; ++i) {
    for (float& number : std::span(&(*this)(i, 0), columns)) {
      number *= factor;
    }
  }
}

void Algebra::add_product(const MatrixView& sum, const MatrixView& left, const MatrixView& right,
                          bool subtracts) const {
  set_.multiply({sum.numbers, left.numbers, right.numbers, sum.rows, sum.columns, left.columns,
                 sum.row_stride, right.row_stride, left.row_stride, left.column_stride, subtracts});
}

void Algebra::add_upper_product(const MatrixView& sum, const MatrixView& left,
                                const MatrixView& right) const {
  for (int column = 0; column < sum.columns; column += 2 * kernel::kBlock) {
    const int width = std::min(2 * kernel::kBlock, sum.columns - column);
    add_product(sum.block(0, column, std::min(sum.rows, column + width), width), left.transposed(),
                right.from(0, column));
  }
}

void Algebra::solve(const MatrixView& system, float min_pivot) const {
  const int size = system.rows;
  // Cholesky's method turns A = UᵀU into U, and B into U⁻ᵀ·B.
  for (int first = 0; first < size; first += kPanelRows) {
    const int end = std::min(first + kPanelRows, size);
    const MatrixView rest = system.from(0, first / kernel::kBlock * kernel::kBlock);
    const auto eliminate = [&](int row, int rows, int from, int count) {
      add_product(rest.block(row, 0, rows, rest.columns),
                  system.block(from, row, count, rows).transposed(), rest.from(from, 0), true);
    };
    eliminate(first, end - first, 0, first);
    for (int row = first; row < end; ++row) {
      eliminate(row, 1, first, row - first);
      const float root = std::sqrt(std::max(min_pivot, system(row, row)));
      rest.block(row, 0, 1, rest.columns).scale(1 / root);
      system(row, row) = root;
    }
  }
  const MatrixView right = system.from(0, kernel::in_whole_blocks(size));
  for (int end = size; end > 0; end -= kPanelRows) {
    const int first = std::max(end - kPanelRows, 0);
    const auto substitute = [&](int row, int rows, int from, int count) {
      if (count > 0) {
        add_product(right.block(row, 0, rows, right.columns), system.block(row, from, rows, count),
                    right.from(from, 0), true);
      }
    };
    substitute(first, end - first, end, size - end);
    for (int row = end - 1; row >= first; --row) {
      substitute(row, 1, row + 1, end - row - 1);
      right.block(row, 0, 1, right.columns).scale(1 / system(row, row));
    }
  }
}

}  // namespace tumble
