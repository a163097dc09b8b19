// The actions of a planned dataset, to be stepped again with no planning.
#pragma once

#include <unordered_map>

#include "host/core/version.h"
#include "host/dataset/dataset.h"
#include "host/episode/episode.h"
#include "host/run/clip_reader.h"

namespace tumble {

class Replay {
 public:
  /// Throws InputError if the dataset has no actions.
  Replay(const std::string& path, const Job& job);

  /// The actions reproduce the episodes only under this version of the physics.
  int physics_version() const { return physics_version_; }

  /// Throws InputError if the dataset lacks one of these episodes of a readable clip.
  void require_episodes(const ClipWork& work) const;

  /// The stored segments of an episode that has yet to be planned, with their actions. Throws
  /// InputError if there is none.
  std::vector<Episode> segments(Episode whole) const;

 private:
  struct Stored {
    const Dataset::Block* block;
    RowRange rows;
    double clip_time, give_up_time;
    bool is_lost;
    double planned_share;
    std::int64_t row;  // in its block's episodes/
  };

  [[noreturn]] void refuse_episode(const std::string& clip, std::int64_t number) const;
  void take_actions(Episode& episode, const Stored& stored) const;

  const Job& job_;
  EpisodeMaker maker_;
  Dataset data_;
  int physics_version_ = kPhysicsVersion;
  std::unordered_map<std::int64_t, Stored> episodes_;  // by id
};

}  // namespace tumble
