// Dense algebra in `float` that gives the same bits on every processor, which Eigen's does not.
#pragma once

#include <vector>

#include "kernels/cpu/launcher.h"

namespace tumble {

/// Some rows and columns of a matrix, or of its transpose.
struct MatrixView {
  float* numbers;
  int rows, columns;
  std::int64_t row_stride, column_stride = 1;

  float& operator()(int i, int j) const { return numbers[i * row_stride + j * column_stride]; }
  MatrixView transposed() const { return {numbers, columns, rows, column_stride, row_stride}; }
  MatrixView block(int row, int column, int height, int width) const {
    return {numbers + row * row_stride + column * column_stride, height, width, row_stride,
            column_stride};
  }
  MatrixView from(int row, int column) const {
    return block(row, column, rows - row, columns - column);
  }
  /// Copies as much of another view as this one holds.
  void assign(const MatrixView& other) const;
  /// The view must not be transposed.
  void scale(float factor) const;
};

/// A matrix that starts as zeros. Its rows are padded to whole blocks.
class FloatMatrix {
 public:
  FloatMatrix(int rows, int columns)
      : rows_(rows),
        columns_(kernel::in_whole_blocks(columns)),
        numbers_(std::int64_t{rows_} * columns_) {}

  MatrixView view() { return {numbers_.data(), rows_, columns_, columns_}; }

 private:
  int rows_, columns_;
  kernel::cpu::AlignedFloats numbers_;
};

/// Only a left factor may be transposed. The other views' columns must be whole blocks.
class Algebra {
 public:
  explicit Algebra(const kernel::cpu::InstructionSet& set) : set_(set) {}

  void add_product(const MatrixView& sum, const MatrixView& left, const MatrixView& right,
                   bool subtracts = false) const;

  /// Adds leftᵀ·right, but may leave out what is below the diagonal.
  void add_upper_product(const MatrixView& sum, const MatrixView& left,
                         const MatrixView& right) const;

  /// Takes [A B], with A positive definite and padded to whole blocks, and replaces B by A⁻¹·B.
  /// Only A's upper triangle is read. A pivot is never taken as less than `min_pivot`.
  void solve(const MatrixView& system, float min_pivot) const;

 private:
  const kernel::cpu::InstructionSet& set_;
};

}  // namespace tumble
