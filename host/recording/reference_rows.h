// A rig's reference/ table: each clip's fitted motion, stored once for all of its episodes.
#pragma once

#include "host/dataset/table.h"
#include "host/episode/episode.h"

namespace tumble {

/// The bytes in one row, before compression.
inline double clip_reference_bytes(int bodies) { return sizeof(float) * 3.0 * (1 + bodies); }

/// Writes nothing unless the job `stores_clip_reference`.
class ReferenceWriter {
 public:
  ReferenceWriter(hid_t file, const std::string& rig_group, const Job& job)
      : rows_(file, rig_group + "/reference", job.compress == Compression::kFast),
        fps_(job.fps),
        is_wanted_(job.stores_clip_reference()) {}

  /// Widens the present clip's span of time to cover the episode's frames.
  void add_episode(const Episode& episode, int frames);
  /// Writes that span at the dataset's frame rate, and its place in the clip's row of `clips`.
  void finish_clip(Table& clips);
  void close() { rows_.close(); }

 private:
  Table rows_;
  double fps_;
  bool is_wanted_;
  std::int64_t row_count_ = 0;
  std::shared_ptr<const Source> source_;
  double start_ = 0, end_ = 0;  // in the fitted motion
};

}  // namespace tumble
