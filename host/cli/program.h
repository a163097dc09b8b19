// The whole program, for the executable and for the Python package's command.
#pragma once

#include <string>
#include <vector>

namespace tumble::cli {

/// It takes over the process's signals, and returns the exit status. `self` is how another machine
/// starts this program.
int run_tumble(std::vector<std::string> self, std::vector<std::string> words);

}  // namespace tumble::cli
