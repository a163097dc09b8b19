#include "host/run/clip_reader.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "host/core/error.h"

namespace tumble {

void ClipReader::read_more() {
  const std::size_t count = std::min(read_ahead_, clips_.size() - next_clip_);
  std::vector<std::shared_ptr<const Source>> sources(count);
  std::vector<ClipNews> news(count);
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(std::size_t{0}, count, [&](std::size_t i) {
      news[i].path = clips_[next_clip_ + i];
      try {
        sources[i] = load_source(news[i].path, job_);
        news[i].warnings = sources[i]->fit.warnings;
      } catch (const InputError& error) {
        news[i].fault = error.what();
      }
    });
  });
  next_clip_ += count;
  std::erase(sources, nullptr);
  std::ranges::move(sources, std::back_inserter(ready_));
  std::ranges::move(news, std::back_inserter(news_));
}

std::shared_ptr<const Source> ClipReader::next() {
  while (ready_.empty() && next_clip_ < clips_.size()) {
    read_more();
  }
  std::shared_ptr<const Source> source;
  if (!ready_.empty()) {
    source = std::move(ready_.front());
    ready_.pop_front();
  }
  return source;
}

std::vector<std::string> find_job_clips(const Job& job, const RunListener& listener) {
  std::vector<std::string> clips = find_clips(job.inputs);
  for (const ClipRule& rule : job.clip_rules) {
    if (std::ranges::none_of(clips, [&](const std::string& clip) { return rule.matches(clip); })) {
      listener.warning(
          fmt::format("no clip matches \"{}\"; check that [[clips]] rule", rule.match));
    }
  }
  return clips;
}

bool tell_news(const ClipNews& news, std::size_t clips_in_run, const RunListener& listener) {
  std::ranges::for_each(news.warnings, listener.warning);
  if (news.fault && clips_in_run == 1) {
    throw InputError("{}", *news.fault);
  }
  if (news.fault) {
    listener.skipped(*news.fault);
  }
  return !news.fault;
}

}  // namespace tumble
