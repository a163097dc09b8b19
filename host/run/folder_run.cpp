#include "host/run/folder_run.h"

#include <algorithm>

#include "host/core/error.h"
#include "host/formats/clip_file.h"
#include "host/run/folder_plan.h"
#include "host/run/pipeline.h"

namespace tumble {
namespace {

class FolderParts : public Destination {
 public:
  FolderParts(const Job& job, const std::string& folder, Manifest manifest)
      : job_(job), folder_(folder), manifest_(std::move(manifest)) {}

  /// Finds the shard's parts that are yet to be made, and returns their work.
  std::vector<ClipWork> find_work(const Shard& shard, const RunListener& listener) {
    std::vector<ClipWork> work;
    for (std::size_t p = 0; p < manifest_.parts.size(); ++p) {
      if (!shard.owns(p) || keep_if_sound(p, listener)) {
        continue;
      }
      const int file = static_cast<int>(files_.size());
      files_.push_back({p, stamp_of(path(p)).bytes >= 0, {}});
      for (const Task& task : manifest_.parts[p].tasks) {
        // A later part has these episodes, so this one must skip them again.
        const std::int64_t clip = task.is_retried ? kRetried : task.clip;
        if (work.empty() || clip == kRetried || clips_.back() != clip) {
          work.push_back({manifest_.clips[task.clip].path, {}, task.is_retried});
          clips_.push_back(clip);
        }
        work.back().ranges.push_back({file, task.first, task.count});
        files_.back().work.push_back(work.size() - 1);
      }
    }
    hashes_.resize(work.size());
    return work;
  }

  void note(const ClipNews& news) override {
    if (clips_[news.work] == kRetried) {
      return;
    }
    const PlannedClip& clip = manifest_.clips[clips_[news.work]];
    const FileStamp stamp = stamp_of_clip(clip.path, clip.buffers);
    // To skip it would lose its episodes for good, over a fault that may pass.
    if (news.is_unreadable && clip.stamp.is_readable()) {
      throw std::runtime_error(news.fault.value_or("") +
                               "; then repeat the command that made the folder");
    }
    if ((stamp.is_readable() && stamp != clip.stamp && !news.is_unreadable) ||
        recorded_overrides(job_.fit_options(clip.path)) != clip.overrides) {
      throw std::runtime_error(fmt::format(
          "{}: it or its settings changed after {} was planned; repeat the command that made the "
          "folder",
          clip.path, folder_));
    }
    hashes_[news.work] = news.sha256;
  }

  std::unique_ptr<DatasetWriter> open(int file, const std::string& device) override {
    return std::make_unique<DatasetWriter>(path(files_[file].part), files_[file].is_damaged, job_,
                                           device);
  }

  void publish(int file, DatasetWriter& writer) override {
    const std::size_t part = files_[file].part;
    PartRecord record{manifest_.parts[part].key, manifest_.parts[part].tasks, {}};
    for (const std::size_t work : files_[file].work) {
      record.sha256.push_back(hashes_[work]);
    }
    require_same_plan();
    writer.add_part(record);
    writer.finish();
    ++tally_.parts_made;
    bytes_ += stamp_of(path(part)).bytes;
  }

  bool is_made(int file) override {
    const std::size_t part = files_[file].part;
    try {
      require_key(DatasetReader(path(part)), manifest_.parts[part]);
      return true;
    } catch (const InputError&) {
      return false;
    }
  }

  void sum_up(RunSummary& summary) {
    require_same_plan();
    const std::vector<std::string> names = list_folder(folder_);
    tally_.parts = std::ssize(manifest_.parts);
    tally_.parts_missing =
        tally_.parts - std::ranges::count_if(names, [&](const std::string& name) {
          return part_number(name).value_or(SIZE_MAX) < manifest_.parts.size();
        });
    summary.folder = tally_;
    summary.bytes = bytes_;
  }

 private:
  static constexpr std::int64_t kRetried = -1;

  struct File {
    std::size_t part;
    bool is_damaged;
    std::vector<std::size_t> work;  // of each task
  };

  std::string path(std::size_t part) const { return part_path(folder_, part).string(); }

  bool keep_if_sound(std::size_t part, const RunListener& listener) {
    if (std::error_code ignored; !std::filesystem::exists(path(part), ignored)) {
      return false;
    }
    listener.progress({});
    try {
      const DatasetReader file(path(part));
      require_key(file, manifest_.parts[part]);
      const std::vector<std::string> hashes = read_part_record(file).sha256;
      for (std::size_t t = 0; t < hashes.size(); ++t) {
        tally_.kept_faults +=
            hashes[t].empty() && !manifest_.parts[part].tasks[t].is_retried ? 1 : 0;
      }
      for (const std::string& rig : file.members("rigs")) {
        tally_.kept_faults +=
            std::ranges::count(file.read<std::int64_t>("rigs/" + rig + "/episodes/status"),
                               static_cast<int>(kernel::Status::kDiverged));
      }
      ++tally_.parts_kept;
      return true;
    } catch (const DamagedError&) {
      listener.warning(path(part) + ": it is damaged, and will be made again");
      return false;
    }
  }

  /// Another command may add parts meanwhile, but not replace these.
  void require_same_plan() {
    const FileStamp stamp = stamp_of(std::filesystem::path(folder_) / kManifestName, true);
    if (std::exchange(checked_, stamp) == stamp && stamp.is_readable()) {
      return;
    }
    std::vector<PlannedPart> parts;
    if (stamp.is_readable()) {
      parts = read_manifest(folder_).parts;
    }
    parts.resize(manifest_.parts.size());
    if (!std::ranges::equal(parts, manifest_.parts, {}, &PlannedPart::key, &PlannedPart::key)) {
      checked_ = {};
      throw std::runtime_error(fmt::format(
          "{}: another command replaced its manifest; run this one again when that has finished",
          folder_));
    }
  }

  const Job& job_;
  const std::string& folder_;
  const Manifest manifest_;
  FileStamp checked_;
  std::vector<File> files_;
  // For each work: its row in the manifest, and the hash that it was read with.
  std::vector<std::int64_t> clips_;
  std::vector<std::string> hashes_;
  FolderSummary tally_;
  std::int64_t bytes_ = 0;
};

}  // namespace

RunSummary run_into_folder(const Job& job, const RunOptions& options, const RunListener& listener) {
  FolderParts parts(job, options.output, settle_plan(job, options, listener));
  std::vector<ClipWork> work = parts.find_work(options.shard, listener);
  sweep_folder(options.output);
  RunSummary summary;
  if (!work.empty()) {
    summary = run_pipeline(job, options, listener, std::move(work), parts);
  }
  sweep_folder(options.output);
  parts.sum_up(summary);
  return summary;
}

}  // namespace tumble
