#include "host/run/batcher.h"

#include <algorithm>

#include "host/sim/pieces.h"
#include "host/sim/policy.h"
#include "host/sim/record.h"

namespace tumble {
namespace {

/// A limit on the host memory that a batch's clips take, whatever the back end allows.
constexpr std::size_t kMaxInputBytes = std::size_t{256} << 20;

/// An upper bound on the clip's size in the batch.
std::size_t reference_bytes(const Source& source) {
  return sizeof(float) * source.fit.motion.keys() *
         kernel::reference_width(source.fit.motion.bodies());
}

/// A scene changes the rounding of the floor's contacts too, so a bare floor is stepped apart.
bool can_share_a_batch(const Source& a, const Source& b) {
  return same_topology(a.fit.ragdoll, b.fit.ragdoll) &&
         (a.max_obstacles > 0) == (b.max_obstacles > 0);
}

}  // namespace

bool Batcher::find_source() {
  if (!ranges_.empty() && dealt_ == ranges_[0].count) {
    ranges_ = ranges_.subspan(1);
    dealt_ = 0;
  }
  if (ranges_.empty()) {
    LeadQueue::Clip clip = clips_.next();
    source_ = std::move(clip.read.source);
    lead_ = std::move(clip.lead);
    if (source_) {
      ranges_ = clip.read.work->ranges;
    }
  }
  return source_ != nullptr;
}

std::vector<Episode> Batcher::next_batch() {
  std::vector<Episode> batch;
  if (!find_source()) {
    return batch;
  }
  const BatchLimits limits = backend_.limits(*source_);
  std::size_t reference_total = 0;
  std::size_t frames_bytes = 0;
  std::size_t max_episodes =
      std::min(limits.episodes, asked_size_ != 0 ? asked_size_ : default_size_);
  bool is_long = false;
  while (batch.size() < max_episodes && find_source()) {
    const std::int64_t number = ranges_[0].first + dealt_;
    std::vector<Episode> segments = lead_.make(job_, maker_, source_, number);
    const Episode& episode = segments[0];
    const int file = ranges_[0].file;
    const bool is_alone = limits.plans_alone && replay_ == nullptr && !is_carried(job_, episode);
    const bool new_clip = batch.empty() || batch.back().source != source_;
    const std::size_t reference = new_clip ? reference_bytes(*source_) : 0;
    // A GPU gets a copy of each policy.
    const bool new_policy = episode.policy && (new_clip || !batch.back().policy);
    frames_bytes += new_policy && !limits.plans_alone ? episode.policy->bytes.view().size() : 0;
    frames_bytes += frame_bytes(outputs_, episode);
    reference_total += reference;
    if (limits.long_episodes > 0 && batch.size() < limits.lanes &&
        frames_bytes > limits.max_bytes) {
      is_long = true;
      max_episodes = std::min(limits.long_episodes, asked_size_ != 0 ? asked_size_ : SIZE_MAX);
    }
    const std::size_t input_bytes = 3 * reference_total;  // the fitted motion is in doubles
    // A long clip's keys must not keep its own episodes out of the lanes.
    const bool is_full =
        batch.size() % limits.lanes == 0
            ? frames_bytes + reference_total > limits.bytes
            : frames_bytes + (limits.long_episodes > 0 ? 0 : reference_total) > limits.max_bytes;
    if (!batch.empty() &&
        (is_alone || (is_full && !is_long) || (file != batch[0].file && !limits.spans_files) ||
         (new_clip &&
          (input_bytes > kMaxInputBytes || !can_share_a_batch(*batch[0].source, *source_))))) {
      break;
    }
    if (replay_ != nullptr) {
      segments = replay_->segments(episode);
    }
    for (Episode& segment : segments) {
      segment.file = file;
      batch.push_back(std::move(segment));
    }
    ++dealt_;
    if (is_alone) {
      break;
    }
  }
  return batch;
}

}  // namespace tumble
