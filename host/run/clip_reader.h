#pragma once

#include <deque>
#include <optional>
#include <utility>

#include "host/job/source.h"
#include "host/run/run.h"

namespace tumble {

/// What became of a clip when it was read.
struct ClipNews {
  std::string path;
  std::vector<std::string> warnings;
  std::optional<std::string> fault;  // why it is skipped
};

/// Reads clips a few at a time, in parallel, and hands them out in order.
class ClipReader {
 public:
  ClipReader(const Job& job, std::vector<std::string> clips, std::size_t read_ahead)
      : job_(job), clips_(std::move(clips)), read_ahead_(read_ahead) {}

  std::size_t count() const { return clips_.size(); }

  /// The next that can be read, or null at the end.
  std::shared_ptr<const Source> next();

  /// Of the clips read since the last call.
  std::vector<ClipNews> take_news() { return std::exchange(news_, {}); }

 private:
  void read_more();

  const Job& job_;
  std::vector<std::string> clips_;
  std::size_t read_ahead_;
  std::size_t next_clip_ = 0;
  std::deque<std::shared_ptr<const Source>> ready_;
  std::vector<ClipNews> news_;
};

/// It warns of each rule that matches none of them.
std::vector<std::string> find_job_clips(const Job& job, const RunListener& listener);

/// Says whether the clip was read. If a run's only clip was not, it throws InputError.
bool tell_news(const ClipNews& news, std::size_t clips_in_run, const RunListener& listener);

}  // namespace tumble
