#include "host/run/revision.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <sstream>
#include <unordered_map>

#include "host/core/error.h"
#include "host/core/text.h"
#include "host/core/version.h"
#include "host/formats/clip_file.h"
#include "host/job/source.h"
#include "host/run/packing.h"
#include "host/store/part.h"

namespace tumble {
namespace fs = std::filesystem;
namespace {

constexpr const char* kStartAgain =
    "choose another folder, or empty this one by running once with --overwrite and no --shard";

std::string on_one_line(const std::string& toml) {
  std::vector<std::string> lines;
  std::istringstream stream(toml);
  for (std::string line; std::getline(stream, line);) {
    lines.emplace_back(trimmed(line));
  }
  return lines.empty() ? "none" : joined(lines, " ");
}

class Reviser {
 public:
  Reviser(Manifest& manifest, const Job& job, const std::string& folder,
          const RunListener& listener)
      : manifest_(manifest), job_(job), folder_(folder), listener_(listener) {
    tasks_of_.resize(manifest.clips.size());
    for (std::size_t p = 0; p < manifest.parts.size(); ++p) {
      for (std::size_t t = 0; t < manifest.parts[p].tasks.size(); ++t) {
        if (const Task& task = manifest.parts[p].tasks[t]; !task.is_retried) {
          tasks_of_[task.clip].push_back({p, t});
        }
      }
    }
  }

  /// Returns the tasks that no part has.
  std::vector<Task> revise(const std::vector<std::string>& paths) {
    const std::size_t known = manifest_.clips.size();
    std::vector<PlannedClip> now = manifest_.clips;
    std::unordered_map<std::string, std::size_t> rows;
    for (std::size_t c = 0; c < known; ++c) {
      rows.emplace(now[c].path, c);
    }
    std::vector<bool> is_named(known);
    for (const std::string& path : paths) {
      if (const auto row = rows.find(path); row != rows.end()) {
        is_named[row->second] = true;
      } else {
        now.emplace_back().path = path;
      }
    }
    look_at(now);

    std::unordered_multimap<std::string, std::size_t> unnamed;
    for (std::size_t c = known; c-- > 0;) {
      if (!is_named[c]) {
        unnamed.emplace(likeness(manifest_.clips[c]), c);
      }
    }
    for (std::size_t c = known; c < now.size(); ++c) {
      const auto [first, end] = unnamed.equal_range(likeness(now[c]));
      const auto same = std::find_if(first, end, [&](const auto& own) {
        return is_same_clip(own.second, now[own.second], now[c]);
      });
      if (same == end) {
        manifest_.clips.push_back(now[c]);
        is_named.push_back(true);
        continue;
      }
      now[c].episodes = now[same->second].episodes;
      now[same->second] = now[c];
      is_named[same->second] = true;
      unnamed.erase(same);
    }

    for (std::size_t c = 0; c < manifest_.clips.size(); ++c) {
      PlannedClip& clip = manifest_.clips[c];
      if (c < known && now[c] != clip) {
        take_change(c, now[c]);
      }
      if (is_named[c] && clip.episodes < job_.episodes) {
        added_.push_back(
            {static_cast<std::int64_t>(c), clip.episodes, job_.episodes - clip.episodes});
        clip.episodes = job_.episodes;
      }
    }
    return std::move(added_);
  }

 private:
  struct TaskPlace {
    std::size_t part, task;
  };

  void look_at(PlannedClip& clip) const {
    const FitOptions options = job_.fit_options(clip.path);
    FileStamp stamp = stamp_of_clip(clip.path, clip.buffers);
    std::string overrides = recorded_overrides(options);
    try {
      if (!stamp.is_readable() || stamp != clip.stamp || overrides != clip.overrides) {
        Glance glance = glance_at(clip.path, options.clip.frame_time());
        if (std::exchange(clip.buffers, glance.buffers) != glance.buffers) {
          stamp = stamp_of_clip(clip.path, clip.buffers);
        }
        clip.head = std::move(glance.head);
        clip.seconds = glance.start.seconds;
        clip.bodies = guess_body_count(glance.start.clip, options);
      }
    } catch (const UnreadableError&) {
      stamp = {};
    }
    // Its size and its start are kept, to know it by if it turns up elsewhere.
    clip.stamp = {stamp.is_readable() ? stamp.bytes : clip.stamp.bytes, stamp.modified};
    clip.overrides = std::move(overrides);
  }

  void look_at(std::vector<PlannedClip>& clips) const {
    constexpr std::size_t kStride = 1024;
    for (std::size_t first = 0; first < clips.size(); first += kStride) {
      listener_.progress({});
      tbb::parallel_for(first, std::min(first + kStride, clips.size()),
                        [&](std::size_t c) { look_at(clips[c]); });
    }
  }

  static std::string likeness(const PlannedClip& clip) {
    return fmt::format("{} {} {}", clip.head, clip.stamp.bytes,
                       fs::path(clip.path).filename().string());
  }

  /// What the part read the task's clip as: its hash, or "" if it skipped it. Nothing if the part
  /// is yet to be made.
  std::optional<std::string> outcome(TaskPlace place) {
    const auto [record, is_new] = records_.try_emplace(place.part);
    const fs::path path = part_path(folder_, place.part);
    try {
      if (is_new && stamp_of(path).bytes >= 0) {
        const DatasetReader file(path.string());
        require_key(file, manifest_.parts[place.part]);
        record->second = read_part_record(file).sha256;
      }
    } catch (const DamagedError&) {
      return std::nullopt;
    }
    return record->second.empty() ? std::nullopt : std::optional(record->second[place.task]);
  }

  /// A finished part that was made from other content than the file now has.
  std::optional<std::size_t> find_outdated_part(std::size_t row, const std::string& path) {
    std::string hash;
    for (const TaskPlace place : tasks_of_[row]) {
      if (const std::string made = outcome(place).value_or(""); !made.empty()) {
        hash = hash.empty() ? hash_clip(path) : hash;
        if (hash != made) {
          return place.part;
        }
      }
    }
    return std::nullopt;
  }

  /// Whether a path that is new leads to a known clip: by another way, or since it has moved.
  bool is_same_clip(std::size_t row, const PlannedClip& known, const PlannedClip& found) {
    std::error_code ignored;
    return found.stamp.is_readable() &&
           (known.stamp.is_readable() ? fs::equivalent(known.path, found.path, ignored)
                                      : !find_outdated_part(row, found.path));
  }

  void take_change(std::size_t row, const PlannedClip& now) {
    PlannedClip& clip = manifest_.clips[row];
    if (now.stamp.is_readable() && now.stamp != clip.stamp) {
      if (const std::optional<std::size_t> part = find_outdated_part(row, now.path)) {
        throw InputError(
            "{}: it has changed since {} was made from it; restore it, give the new take another "
            "name, {}",
            now.path, part_path(folder_, *part).string(), kStartAgain);
      }
    }
    bool is_made = false;
    bool is_skipped = false;
    for (const TaskPlace place : tasks_of_[row]) {
      const std::optional<std::string> made = outcome(place);
      Task& task = manifest_.parts[place.part].tasks[place.task];
      is_made = is_made || (made && !made->empty());
      is_skipped = is_skipped || (made && made->empty());
      if (made && made->empty() && now.stamp.is_readable()) {
        added_.push_back(task);
        task.is_retried = true;
      }
    }
    if (now.overrides != clip.overrides && (is_made || !is_skipped)) {
      throw InputError(
          "{}: it was made with other settings for {}: {} there, and {} here; use the same, {}",
          folder_, clip.path, on_one_line(clip.overrides), on_one_line(now.overrides), kStartAgain);
    }
    clip = now;
  }

  Manifest& manifest_;
  const Job& job_;
  const std::string& folder_;
  const RunListener& listener_;
  std::vector<std::vector<TaskPlace>> tasks_of_;  // each known clip's
  std::unordered_map<std::size_t, std::vector<std::string>> records_;
  std::vector<Task> added_;
};

}  // namespace

Manifest empty_manifest(const Job& job) {
  Manifest manifest{kPhysicsVersion, kSoftware, "", {}, {}, {}};
  for (const auto& [key, setting] : shared_settings(job)) {
    manifest.settings[key] = as_utf8(setting.value);
  }
  return manifest;
}

void require_same_settings(const std::string& folder, const Manifest& manifest, const Job& job) {
  constexpr std::size_t kMostNamed = 12;
  if (manifest.physics_version != kPhysicsVersion) {
    throw InputError(
        "{}: it was made by {} with physics version {}, and this program has {}; use that one, {}",
        folder, manifest.software, manifest.physics_version, kPhysicsVersion, kStartAgain);
  }
  std::map<std::string, std::string> there = manifest.settings;
  std::vector<std::string> differences;
  const auto differ = [&](const std::string& key, const std::string& old, const std::string& own) {
    differences.push_back(
        fmt::format("{} is {} there, and {} here", key, on_one_line(old), on_one_line(own)));
  };
  for (const auto& [key, here] : shared_settings(job)) {
    // A key that a later version brings does no harm at its default.
    const auto stored = there.extract(key);
    if (stored ? stored.mapped() != as_utf8(here.value) : !here.is_default) {
      differ(key, stored ? stored.mapped() : "not set", here.value);
    }
  }
  for (const auto& [key, value] : there) {
    differ(key, value, "not set");
  }
  if (differences.size() > kMostNamed) {
    differences[kMostNamed - 1] = fmt::format("and {} more", differences.size() - kMostNamed + 1);
    differences.resize(kMostNamed);
  }
  if (!differences.empty()) {
    throw InputError("{}: it was made with other settings:\n  {}\nuse the same, {}", folder,
                     joined(differences, "\n  "), kStartAgain);
  }
}

Manifest revise_manifest(Manifest manifest, const Job& job, const std::vector<std::string>& clips,
                         const RunOptions& options, const RunListener& listener) {
  const std::vector<PlannedClip> before = manifest.clips;
  const std::vector<Task> tasks = Reviser(manifest, job, options.output, listener).revise(clips);
  if (!tasks.empty()) {
    add_parts(manifest, job, tasks, options.part_megabytes * 1e6);
  }
  if (manifest.clips != before) {
    manifest.job = as_utf8(to_toml(job));
  }
  return manifest;
}

}  // namespace tumble
