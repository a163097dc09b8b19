#include "host/run/parts/share.h"

#include <tbb/task_arena.h>

#include <algorithm>
#include <set>

#include "host/core/error.h"
#include "host/core/threads.h"
#include "host/import/clip_file.h"
#include "host/run/parts/finished_parts.h"
#include "host/run/parts/kept_part.h"

namespace tumble {
namespace {

/// A parallel loop, with pauses at which the listener may stop the run.
void for_each_index(std::size_t count, const RunListener& listener,
                    const std::function<void(std::size_t)>& work) {
  const std::size_t stride = std::size_t{4} * tbb::this_task_arena::max_concurrency();
  for (std::size_t first = 0; first < count; first += stride) {
    listener.progress({});
    parallel_for(std::min(stride, count - first), [&](std::size_t i) { work(first + i); });
  }
}

class ShareFinder {
 public:
  ShareFinder(const Job& job, const RunOptions& options, const Manifest& manifest,
              const RunListener& listener)
      : job_(job), options_(options), manifest_(manifest), listener_(listener) {}

  Share find(bool keeps_parts) {
    std::vector<std::size_t> parts;
    for (std::size_t p = options_.shard.index; p < manifest_.parts.size();
         p += options_.shard.count) {
      parts.push_back(p);
    }
    std::vector<FileStamp> stamps(parts.size());
    std::vector<std::optional<KeptPart>> kept(parts.size());
    for_each_index(parts.size(), listener_, [&](std::size_t i) {
      stamps[i] = stamp_of(part_path(options_.output, parts[i]));
      if (keeps_parts) {
        kept[i] = read_kept_part(options_.output, manifest_, parts[i]);
      }
    });
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const std::string path = part_path(options_.output, parts[i]).string();
      if (kept[i] && !has_repaired_clip(parts[i], *kept[i])) {
        keep(parts[i], *kept[i]);
        continue;
      }
      if (keeps_parts && stamps[i].is_readable()) {
        listener_.warning(
            fmt::format("{}: {}, and will be made again", path,
                        kept[i] ? "it skipped a clip that can now be read" : "it is damaged"));
      }
      add_file(parts[i], stamps[i]);
    }
    if (keeps_parts) {
      require_unchanged_clips();
    }
    return std::move(share_);
  }

 private:
  /// Whether a skipped clip is now readable. One with a new size or time gets a new part instead.
  bool has_repaired_clip(std::size_t part, const KeptPart& kept) {
    for (std::size_t t = 0; t < kept.sha256.size(); ++t) {
      const Task& task = manifest_.parts[part].tasks[t];
      if (kept.sha256[t].empty() && !task.is_retried && can_be_read(task.clip)) {
        return true;
      }
    }
    return false;
  }

  bool can_be_read(std::size_t row) {
    const PlannedClip& clip = manifest_.clips[row];
    const auto [known, is_new] = is_readable_.try_emplace(row);
    if (is_new) {
      known->second = clip.stamp.is_readable() &&
                      clip.stamp == stamp_of_clip(clip.path, clip.buffers) &&
                      can_load(clip.path, job_);
    }
    return known->second;
  }

  void keep(std::size_t part, const KeptPart& kept) {
    ++share_.tally.parts_kept;
    share_.tally.kept_faults += kept.diverged;
    for (std::size_t t = 0; t < kept.sha256.size(); ++t) {
      const Task& task = manifest_.parts[part].tasks[t];
      const PlannedClip& clip = manifest_.clips[task.clip];
      if (kept.sha256[t].empty()) {
        share_.tally.kept_faults += task.is_retried ? 0 : 1;
        continue;
      }
      share_.workload.duplicates.add(clip.path, kept.sha256[t], clip.overrides);
      // --resume can finish a folder even if the clips of its finished parts have changed or gone.
      if (!options_.resume) {
        checked_clips_[task.clip].insert(kept.sha256[t]);
      }
    }
  }

  void add_file(std::size_t part, FileStamp replaced) {
    std::vector<ClipWork>& work = share_.workload.clips;
    const int file = static_cast<int>(share_.files.size());
    share_.files.push_back({part, replaced, {}});
    for (const Task& task : manifest_.parts[part].tasks) {
      const std::int64_t clip = task.is_retried ? Share::kRetried : task.clip;
      if (work.empty() || clip == Share::kRetried || share_.clips.back() != clip) {
        work.push_back({manifest_.clips[task.clip].path, {}, task.is_retried});
        share_.clips.push_back(clip);
      }
      work.back().ranges.push_back({file, task.first, task.count});
      share_.files.back().work.push_back(work.size() - 1);
    }
  }

  /// Compares clips by content, since a file can change and keep its size and time.
  void require_unchanged_clips() {
    FinishedParts finished(options_.output, manifest_);
    for (const std::int64_t row : share_.clips) {
      if (const auto made = row == Share::kRetried ? std::nullopt : finished.find_made(row)) {
        checked_clips_[row].insert(made->sha256);
      }
    }
    const std::vector<std::pair<std::size_t, std::set<std::string>>> clips(checked_clips_.begin(),
                                                                           checked_clips_.end());
    std::vector<std::string> hashes(clips.size());
    for_each_index(clips.size(), listener_, [&](std::size_t i) {
      hashes[i] = hash_if_readable(manifest_.clips[clips[i].first].path);
    });
    for (std::size_t i = 0; i < clips.size(); ++i) {
      const auto& [row, made_from] = clips[i];
      if (hashes[i].empty() || made_from == std::set{hashes[i]}) {
        continue;
      }
      if (const std::optional<std::size_t> part = finished.find_other_content(row, hashes[i])) {
        throw InputError("{}", finished.changed_since(manifest_.clips[row].path, *part));
      }
    }
  }

  const Job& job_;
  const RunOptions& options_;
  const Manifest& manifest_;
  const RunListener& listener_;
  Share share_;
  // These are keyed by a clip's row in the manifest.
  std::map<std::size_t, bool> is_readable_;
  std::map<std::size_t, std::set<std::string>> checked_clips_;  // with its hashes in finished parts
};

}  // namespace

Share find_share(const Job& job, const RunOptions& options, const PlanChange& plan,
                 const RunListener& listener) {
  return ShareFinder(job, options, plan.manifest(), listener).find(!plan.replaces_dataset());
}

}  // namespace tumble
