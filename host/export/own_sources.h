#pragma once

#include <set>

#include "host/dataset/dataset.h"

namespace tumble {

/// Throws InputError if one of the files is a clip that the dataset was made from. A clip is known
/// by its path or by its bytes, since the dataset may have been made in another folder.
void refuse_own_sources(const Dataset& data, const std::set<std::string>& files);

}  // namespace tumble
