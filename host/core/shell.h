#pragma once

#include <string>
#include <vector>

namespace tumble {

/// Words as Bash reads them back, whatever they hold. The result is one line.
std::string shell_line(const std::vector<std::string>& words);

/// Throws InputError, with the cure, unless it is on PATH.
void require_program(const std::string& name, const std::string& cure);

/// Runs a program from PATH, with no shell, and returns what it printed. Its errors go to ours.
/// Throws std::runtime_error if it fails.
std::string run_program(std::vector<std::string> words, const std::string& input);

}  // namespace tumble
