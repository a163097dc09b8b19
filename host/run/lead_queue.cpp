#include "host/run/lead_queue.h"

#include <tbb/task_group.h>

namespace tumble {

struct LeadQueue::Pending {
  Clip clip;
  // Isolated, since a cancelled pipeline would otherwise cut a lead's loops short in silence.
  tbb::task_group_context context{tbb::task_group_context::isolated};
  tbb::task_group task{context};
};

LeadQueue::LeadQueue(const Job& job, ClipReader& reader, const Backend* backend, std::size_t ahead)
    : job_(job), reader_(reader), backend_(backend), ahead_(ahead) {}

LeadQueue::~LeadQueue() {
  for (const std::unique_ptr<Pending>& pending : pending_) {
    try {
      pending->task.wait();
    } catch (...) {
      // The run has already failed, for a reason that it reports.
    }
  }
}

LeadQueue::Clip LeadQueue::next() {
  if (backend_ == nullptr) {
    return {reader_.next(), {}};
  }
  while (pending_.size() < ahead_) {
    ClipReader::Read read = reader_.next();
    if (!read.source) {
      break;
    }
    Pending& pending = *pending_.emplace_back(std::make_unique<Pending>());
    Clip& clip = pending.clip = {std::move(read), {}};
    pending.task.run([this, &clip] {
      std::int64_t last = 0;
      for (const EpisodeRange& range : clip.read.work->ranges) {
        last = std::max(last, range.first + range.count - 1);
      }
      clip.lead = Lead(job_, clip.read.source, last, *backend_);
    });
  }
  if (pending_.empty()) {
    return {};
  }
  const std::unique_ptr<Pending> first = std::move(pending_.front());
  pending_.pop_front();
  first->task.wait();
  return std::move(first->clip);
}

}  // namespace tumble
