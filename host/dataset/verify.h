// Checks that a dataset is complete, and unchanged since it was written.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tumble {

struct Fault {
  /// A part is mixed if its clips' content or labels differ from those in the other parts.
  enum Kind { kMissing, kDamaged, kMixed, kStray };

  Kind kind;
  std::string path, reason;
};

struct VerifyReport {
  bool is_folder = false;
  std::int64_t files = 0;                            // the number expected
  std::int64_t episodes = 0, failed = 0, bytes = 0;  // in the sound files
  std::vector<Fault> faults = {};
  /// Why each skipped clip was skipped, by its path.
  std::map<std::string, std::string> skipped = {};
  std::vector<std::string> warnings = {};
};

/// Reads every byte. Throws InputError if the path is not a dataset or is from a later version, and
/// DamagedError if its manifest is damaged.
VerifyReport verify_dataset(const std::string& path);

}  // namespace tumble
