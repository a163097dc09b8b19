#pragma once

#include <deque>
#include <optional>
#include <utility>

#include "host/run/run.h"
#include "host/source/clip_search.h"
#include "host/source/duplicates.h"
#include "host/source/source.h"

namespace tumble {

/// Consecutive episodes that go in one file.
struct EpisodeRange {
  int file;
  std::int64_t first, count;
};

struct ClipWork {
  std::string path;
  std::vector<EpisodeRange> ranges;
  bool is_withdrawn = false;  // skipped without being read or reported
};

struct Workload {
  std::vector<ClipWork> clips;
  DuplicateFinder duplicates = {};  // already knows the clips in the output
};

std::size_t count_episodes(const std::vector<ClipWork>& work);

/// Reads clips a few at a time, in parallel, and hands them out in order.
class ClipReader {
 public:
  struct Read {
    std::shared_ptr<const Source> source;  // null at the end
    const ClipWork* work = nullptr;
  };

  ClipReader(const Job& job, Workload work, std::size_t read_ahead)
      : job_(job),
        work_(std::move(work.clips)),
        duplicates_(std::move(work.duplicates)),
        read_ahead_(read_ahead) {}

  const std::vector<ClipWork>& work() const { return work_; }

  /// The next clip that could be read.
  Read next();

  /// The outcomes of the clips that were read since the last call.
  std::vector<ClipOutcome> take_outcomes() { return std::exchange(outcomes_, {}); }

 private:
  void read_more();

  const Job& job_;
  std::vector<ClipWork> work_;
  DuplicateFinder duplicates_;
  std::size_t read_ahead_;
  std::size_t next_clip_ = 0;
  std::deque<Read> ready_;
  std::vector<ClipOutcome> outcomes_;
};

/// The work of making all the job's episodes of each clip, in one file.
Workload whole_clips(const Job& job, const std::vector<std::string>& paths);

/// Reads all the job's readable clips at once. Throws InputError if there is none.
std::vector<std::shared_ptr<const Source>> read_job_clips(const Job& job,
                                                          const RunListener& listener);

}  // namespace tumble
