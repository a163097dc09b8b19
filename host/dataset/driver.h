#pragma once

#include "host/dataset/h5.h"

namespace tumble::h5 {

/// File access that writes through a BlockFile, into an existing empty file, with no lock. The
/// result is an ordinary HDF5 file.
Handle writing_in_blocks();

}  // namespace tumble::h5
