#pragma once

#include <string>
#include <vector>

namespace tumble {

/// Words as Bash reads them back, whatever they hold. The result is one line.
std::string shell_line(const std::vector<std::string>& words);

}  // namespace tumble
