#pragma once

#include <deque>
#include <memory>

#include "host/feedback/lead.h"
#include "host/run/clip_reader.h"

namespace tumble {

/// Hands out a reader's clips in order, each with its lead. The leads of the next few clips are
/// made meanwhile, on any threads that are free.
class LeadQueue {
 public:
  struct Clip {
    ClipReader::Read read;
    Lead lead;
  };

  /// With no `backend`, clips get no lead.
  LeadQueue(const Job& job, ClipReader& reader, const Backend* backend, std::size_t ahead);
  ~LeadQueue();

  /// The clip's source is null at the end.
  Clip next();

 private:
  struct Pending;

  const Job& job_;
  ClipReader& reader_;
  const Backend* backend_;
  std::size_t ahead_;
  std::deque<std::unique_ptr<Pending>> pending_;
};

}  // namespace tumble
