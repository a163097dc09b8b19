// Other programs, as child processes.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tumble {

struct ChildResult {
  std::string printed;
  /// As `waitpid` gives it. It is lost where SIGCHLD is ignored.
  std::optional<int> status;
};

/// Runs a program from PATH to its end, with no shell. Its errors go to ours. With no `input`, it
/// reads nothing, and does not hear the terminal's signals. Throws std::system_error if it cannot
/// start.
ChildResult run_child(std::vector<std::string> words, const std::optional<std::string>& input);

/// Returns what it printed. Throws std::runtime_error if it fails.
std::string run_program(const std::vector<std::string>& words, const std::string& input);

/// Throws InputError, with the cure, unless it is on PATH.
void require_program(const std::string& name, const std::string& cure);

}  // namespace tumble
