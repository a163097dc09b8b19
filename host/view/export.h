// An episode as a file for animation tools. docs/export.md describes each format.
#pragma once

#include "host/formats/clip_file.h"
#include "host/store/stored_episode.h"

namespace tumble {

class Exporter {
 public:
  /// The format is that of the name's extension. Throws InputError if there is no such format.
  explicit Exporter(const std::string& name);

  /// The episode must have a frame.
  std::string file_of(const StoredEpisode& episode);

 private:
  /// Null if its file is gone or has changed.
  const Clip* find_clip(const StoredEpisode& episode, const Skeleton& skeleton);

  std::string format_;
  // The last that was looked for, since a clip's episodes come together.
  std::string clip_key_;
  std::optional<Clip> clip_;
};

}  // namespace tumble
