// An episode as files for other tools. docs/reference/exports.md describes each format.
#pragma once

#include "host/dataset/stored_episode.h"
#include "host/import/clip_file.h"

namespace tumble {

struct ExportFormat;

/// For messages, as in ".bvh, .glb or .fbx".
std::string export_extensions(const std::string& kind = "");

class Exporter {
 public:
  /// The name's extension chooses the format, with `kind` if that is "smpl" or "joints". Throws
  /// InputError if there is no such format. With `replaces_clip`, the file can stand in for the
  /// source: it has all the source's rows at their own rate, and the floor is at zero.
  explicit Exporter(const std::string& name, const std::string& kind = "",
                    bool replaces_clip = false);

  /// Whether the format holds the source clip's skeleton.
  bool has_bones() const;

  /// The files that an export to `name` makes: that one, and any that the format puts beside it.
  std::vector<std::string> file_names(const std::string& name) const;

  /// Throws InputError if the episode cannot be exported to `name`. Returns warnings of what the
  /// files would leave out.
  std::vector<std::string> check(const StoredEpisode& episode, const std::string& name);

  /// The bytes of each of `file_names`. The episode must have a frame, and have passed `check`.
  std::vector<std::string> files_of(const StoredEpisode& episode, const std::string& name);

 private:
  /// The episode's source clip, for bones such as fingers. Null if the file is gone or has changed.
  const Clip* find_clip(const StoredEpisode& episode, const Skeleton& skeleton);

  const ExportFormat* format_;
  bool replaces_clip_;
  // A cache of the last clip, since a clip's episodes are adjacent.
  std::string clip_key_;
  std::optional<Clip> clip_;
};

}  // namespace tumble
