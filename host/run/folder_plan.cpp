#include "host/run/folder_plan.h"

#include <algorithm>

#include "host/core/error.h"
#include "host/run/clip_reader.h"
#include "host/run/revision.h"
#include "host/store/part.h"

namespace tumble {
namespace fs = std::filesystem;
namespace {

/// Each is lost only to another process's change, or to its sweep.
constexpr int kMostAttempts = 20;

/// Reads clips until one serves: this shard's own first, and of those the likely ones.
void require_a_readable_clip(const Manifest& manifest, const Job& job, const Shard& shard,
                             const RunListener& listener) {
  std::vector<int> rank(manifest.clips.size(), 2);
  for (std::size_t p = 0; p < manifest.parts.size(); ++p) {
    for (const Task& task : manifest.parts[p].tasks) {
      rank[task.clip] = !shard.owns(p)                          ? rank[task.clip]
                        : manifest.clips[task.clip].seconds > 0 ? 0
                                                                : 1;
    }
  }
  if (std::ranges::count(rank, 0) == 0 &&
      std::ranges::any_of(manifest.clips, [](const PlannedClip& own) { return own.seconds > 0; })) {
    return;
  }
  std::vector<std::string> faults(rank.size());
  for (int turn = 0; turn <= 2; ++turn) {
    for (std::size_t c = 0; c < rank.size(); ++c) {
      if (rank[c] != turn) {
        continue;
      }
      listener.progress({});
      try {
        load_source(manifest.clips[c].path, job);
        return;
      } catch (const InputError& error) {
        faults[c] = error.what();
      }
    }
  }
  std::ranges::for_each(faults, refusing_if_alone(faults.size(), listener).skipped);
  refuse_unread_clips(faults.size());
}

/// Parts whose manifest was lost are kept, if they are the ones that this plan would make.
void require_no_foreign_parts(const std::string& folder, const Manifest& manifest) {
  for (const std::string& name : list_folder(folder)) {
    const std::size_t part = part_number(name).value_or(manifest.parts.size());
    try {
      if (part < manifest.parts.size()) {
        require_key(DatasetReader(part_path(folder, part).string()), manifest.parts[part]);
      }
    } catch (const DamagedError&) {
      // It will be made again.
    }
  }
}

/// The manifest goes last, so that what a kill leaves is known to be incomplete.
void remove_dataset(const fs::path& folder) {
  for (const std::string& name : list_folder(folder)) {
    if (part_number(PendingFile::target_of(name).value_or(name))) {
      fs::remove(folder / name);
    }
  }
  fs::remove(folder / kManifestName);
}

/// Says whether the folder's manifest was still `before`, and is now `after`.
bool replace_manifest(const fs::path& folder, const std::optional<Manifest>& before,
                      const Manifest& after) {
  const fs::path path = folder / kManifestName;
  const std::string text = to_json(after);
  const FileStamp stamp = stamp_of(path, true);
  if (before ? read_manifest(folder) != *before : has_manifest(folder)) {
    return false;
  }
  std::optional<PendingFile> file;
  try {
    file.emplace(path, before.has_value()).write(text);
    if (stamp_of(path, true) != stamp) {
      return false;
    }
    file->publish();
    return true;
  } catch (const std::runtime_error&) {
    if (std::error_code ignored;
        stamp_of(path, true) == stamp && (!file || fs::exists(file->path(), ignored))) {
      throw;
    }
    return false;
  }
}

std::optional<Manifest> present_plan(const Job& job, const RunOptions& options) {
  const std::string& folder = options.output;
  if (std::error_code ignored; fs::exists(folder, ignored) && !fs::is_directory(folder, ignored)) {
    throw InputError("{}: this is a file; name a folder, or a file that ends in .h5", folder);
  }
  // A shard that emptied the folder would undo the others' work.
  if (!options.resume &&
      (!has_manifest(folder) || (options.overwrite && options.shard.count == 1))) {
    return std::nullopt;
  }
  Manifest manifest = read_manifest(folder);
  require_same_settings(folder, manifest, job);
  return manifest;
}

}  // namespace

Manifest preview_plan(const Job& job, const RunOptions& options, const RunListener& listener) {
  Manifest manifest = present_plan(job, options).value_or(empty_manifest(job));
  return options.resume ? manifest
                        : revise_manifest(std::move(manifest), job, find_job_clips(job, listener),
                                          options, listener);
}

Manifest settle_plan(const Job& job, RunOptions options, const RunListener& listener) {
  const std::string& folder = options.output;
  if (options.resume) {
    return preview_plan(job, options, listener);
  }
  const std::vector<std::string> clips = find_job_clips(job, listener);
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    const std::optional<Manifest> before = present_plan(job, options);
    Manifest after =
        revise_manifest(before ? *before : empty_manifest(job), job, clips, options, listener);
    if (!before) {
      require_a_readable_clip(after, job, options.shard, listener);
      if (std::exchange(options.overwrite, false) && options.shard.count == 1) {
        remove_dataset(folder);
      }
      if (!has_manifest(folder)) {
        require_no_foreign_parts(folder, after);
      }
      make_folder(folder);
    }
    if (after == before || replace_manifest(folder, before, after)) {
      return after;
    }
  }
  throw std::runtime_error(
      fmt::format("{}: other commands keep changing its manifest; let them finish first", folder));
}

void sweep_folder(const std::string& folder) {
  const std::vector<std::string> names = list_folder(folder);
  for (const std::string& name : names) {
    const std::string target = PendingFile::target_of(name).value_or("");
    if (std::error_code ignored; (target == kManifestName || part_number(target)) &&
                                 std::ranges::binary_search(names, target)) {
      fs::remove(fs::path(folder) / name, ignored);
    }
  }
}

}  // namespace tumble
