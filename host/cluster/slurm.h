// Batch scripts, and Slurm's own commands.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tumble {

/// The default of Slurm's MaxArraySize.
inline constexpr int kDefaultMaxArraySize = 1001;

struct BatchScript {
  /// sbatch's long options, with their dashes. One with an empty value is left out.
  struct Option {
    std::string name;
    std::optional<std::string> value = std::nullopt;
  };

  std::vector<Option> options;
  std::string commands;

  /// Throws InputError if an option cannot be written as a directive.
  std::string text() const;
  /// The SBATCH_* variables that are set and would override one of the script's directives.
  std::vector<std::string> overriding_variables() const;
};

/// Returns the job's id. Throws std::runtime_error if sbatch refuses it.
std::string sbatch(const BatchScript& script);

/// The most tasks in an array, as the cluster states it, or else the default.
int max_array_size();

}  // namespace tumble
