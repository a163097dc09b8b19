// NumPy's .npy format.
#pragma once

#include "host/import/arrays/datum.h"

namespace tumble::arrays {

/// Returns up to so many bytes from the start of a file or of an archive's member.
using ReadStart = std::function<std::string(std::size_t count)>;

inline bool is_npy(std::string_view head) { return head.starts_with("\x93NUMPY"); }

/// Reads the header now and the numbers when they are needed. An array of objects is a pickle, and
/// gives its one object or a list of them.
Datum* read_npy(const ReadStart& read, Heap& heap);

}  // namespace tumble::arrays
