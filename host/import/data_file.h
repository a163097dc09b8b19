// Files of numbers that a job names to help in reading its clips.
#pragma once

#include "host/import/arrays/array.h"

namespace tumble {

struct DataFile {
  std::string sha256;
  arrays::Dims shape;
  std::vector<double> numbers;  // in row-major order
};

/// Reads a model of the SMPL family, from .npz or .pkl. The result is [joint, axis, term]. Term 0
/// is the joint's place at rest, and each other is its change for one of the betas. Throws
/// InputError.
DataFile read_body_model(const std::string& path);

/// Reads HumanML3D's Mean.npy or Std.npy. Throws InputError.
DataFile read_feature_statistic(const std::string& path);

}  // namespace tumble
