#pragma once

#include "host/store/h5.h"

namespace tumble::h5 {

/// File access through a BlockFile, to make a file where an empty one stands. The file is a plain
/// one, which any reader opens. It takes no lock.
Handle writing_in_blocks();

}  // namespace tumble::h5
