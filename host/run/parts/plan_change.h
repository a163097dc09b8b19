// A change to a folder's manifest, which can be taken back until a part has been made under it.
#pragma once

#include "host/dataset/manifest.h"

namespace tumble {

/// A replaced dataset is kept in this subfolder until the new one has its first part.
inline constexpr const char* kReplacedFolder = ".replaced";

class PlanChange {
 public:
  /// `before` is the manifest that `after` adds to. With `overwrites`, the folder starts again.
  PlanChange(std::filesystem::path folder, std::optional<Manifest> before, Manifest after,
             bool overwrites);

  const Manifest& manifest() const { return after_; }
  /// Whether the folder holds a dataset that `apply` has yet to set aside.
  bool replaces_dataset() const { return replaces_ && !is_applied_; }
  bool has_changed_folder() const { return is_applied_; }

  /// Makes the folder and writes the manifest. Returns false, having changed nothing, if another
  /// process has written a different manifest meanwhile.
  bool apply();

  /// Restores the folder to its state before `apply`. Returns false if it is too late, because some
  /// process has added a part or changed the manifest.
  bool undo();

 private:
  bool add_to_manifest();
  void replace_dataset();
  void take_back_parts();

  std::filesystem::path folder_;
  std::optional<Manifest> before_;
  Manifest after_;
  bool replaces_;

  // What `apply` did, for `undo`.
  bool is_applied_ = false, has_set_aside_ = false;
  std::optional<std::string> old_text_;
  std::vector<std::filesystem::path> made_folders_;  // the innermost first
  std::filesystem::path earlier_;  // holds what was already set aside, if anything
  std::vector<std::string> parts_;
  FileStamp stamp_;
};

/// The names of the folder's finished parts, in order.
std::vector<std::string> list_parts(const std::filesystem::path& folder);

/// kOfFinishedParts spares other parts' temporary files, which another process may be writing.
enum class Sweep { kOfFinishedParts, kAllTemporaries };

/// Removes temporary files that killed processes left, and a replaced dataset once there is a part.
void sweep_folder(const std::filesystem::path& folder, Sweep sweep);

}  // namespace tumble
