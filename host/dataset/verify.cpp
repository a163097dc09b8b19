#include "host/dataset/verify.h"

#include <algorithm>
#include <numeric>

#include "host/core/error.h"
#include "host/core/seal.h"
#include "host/core/text.h"
#include "host/core/threads.h"
#include "host/dataset/array_names.h"
#include "host/dataset/part.h"
#include "host/import/clip_file.h"
#include "host/source/duplicates.h"

namespace tumble {
namespace {

/// HDF5 checks each chunk of numbers as it reads it.
void read_everything(const DatasetReader& file, const std::string& group) {
  constexpr std::int64_t kStride = 16384;
  for (const std::string& name : file.members(group)) {
    const std::string path = fmt::format("{}/{}", group, name);
    const ArrayType type = file.type(path);
    if (type == ArrayType::kGroup) {
      read_everything(file, path);
      continue;
    }
    const std::int64_t rows = file.rows(path);
    for (std::int64_t first = 0; first < rows; first += kStride) {
      const RowRange range{first, std::min(kStride, rows - first)};
      if (type == ArrayType::kText) {
        file.read<std::string>(path, range);
      } else {
        file.read<float>(path, range);
      }
    }
  }
}

/// Checks that the tables agree. Returns the number of episodes, not counting later segments.
std::int64_t check_tables(const DatasetReader& file, VerifyReport& report) {
  std::int64_t started = 0;
  for (const std::string& name : file.members(array_names::kRigs)) {
    const std::string rig = array_names::rig_group(name);
    const auto lengths =
        file.read<std::int64_t>(array_names::in_rig(name, array_names::kEpisodeLength));
    const RowRange all{0, std::ssize(lengths)};
    const std::int64_t frames = std::accumulate(lengths.begin(), lengths.end(), std::int64_t{0});
    for (const std::string& field : file.members(rig + "/frames")) {
      if (file.rows(fmt::format("{}/frames/{}", rig, field)) != frames) {
        throw DamagedError("{}/frames/{} does not have its episodes' rows", rig, field);
      }
    }
    report.episodes += all.count;
    report.failed +=
        all.count - std::ranges::count(file.read_statuses(name, all), kernel::Status::kWhole);
    const std::string segments = array_names::in_rig(name, array_names::kEpisodeSegment);
    started += std::ranges::count(file.read<std::int64_t>(segments, all), 0);
  }
  return started;
}

void check_against_plan(const PartRecord& record, const PlannedPart& planned,
                        std::int64_t started) {
  const auto episodes = [](const Task& task) {
    return std::tie(task.clip, task.first, task.count);
  };
  if (record.key != planned.key ||
      !std::ranges::equal(record.tasks, planned.tasks, {}, episodes, episodes)) {
    throw DamagedError("it is not the part that the manifest lists");
  }
  for (std::size_t t = 0; t < record.tasks.size(); ++t) {
    started -= record.sha256[t].empty() || planned.tasks[t].is_retried ? 0 : record.tasks[t].count;
  }
  if (started != 0) {
    throw DamagedError("it does not have the episodes that were planned for it");
  }
}

/// One file's report, with what a sound part records about its inputs.
struct FileReport : VerifyReport {
  std::vector<std::string> sha256 = {};  // of each task's clip
  std::map<std::string, Labels> labels = {};
};

FileReport faulty(Fault fault) { return {{.faults = {std::move(fault)}}}; }

FileReport check_file(const std::string& path, const PlannedPart* planned) {
  FileReport report;
  report.bytes = stamp_of(path).bytes;
  if (planned != nullptr && report.bytes < 0) {
    return faulty({Fault::kMissing, path, ""});
  }
  try {
    const SealState seal = check_seal(path);
    if (seal == SealState::kBroken) {
      throw DamagedError("its checksum does not match");
    }
    constexpr const char* kUnsealed = "it is cut short, or was changed after it was written";
    if (seal == SealState::kAbsent && planned != nullptr) {
      throw DamagedError("{}", kUnsealed);
    }
    const DatasetReader file(path);
    if (seal == SealState::kAbsent) {
      read_everything(file, array_names::kRigs);
      if (file.has_attribute("sealed")) {
        throw DamagedError("{}", kUnsealed);
      }
    }
    const std::int64_t started = check_tables(file, report);
    if (planned != nullptr) {
      const PartRecord record = read_part_record(file);
      check_against_plan(record, *planned, started);
      report.sha256 = record.sha256;
      report.labels = read_labels(file);
    }
    std::ranges::copy(read_skipped(file, planned),
                      std::inserter(report.skipped, report.skipped.end()));
    return report;
  } catch (const InputError& error) {
    if (planned == nullptr && dynamic_cast<const DamagedError*>(&error) == nullptr) {
      throw;
    }
    std::string reason = error.what();
    reason.erase(0, reason.starts_with(path + ": ") ? path.size() + 2 : 0);
    return faulty({Fault::kDamaged, path, reason.substr(0, reason.rfind("; "))});
  }
}

/// The hash that each clip should have in all its parts. Where parts disagree, the clip's current
/// content wins, since only parts from that can be made again.
std::vector<std::string> expected_hashes(const Manifest& manifest,
                                         const std::vector<FileReport>& parts) {
  std::vector<std::vector<std::string>> found(manifest.clips.size());
  for (std::size_t p = 0; p < parts.size(); ++p) {
    for (std::size_t t = 0; t < parts[p].sha256.size(); ++t) {
      std::vector<std::string>& seen = found[manifest.parts[p].tasks[t].clip];
      if (const std::string& hash = parts[p].sha256[t];
          !hash.empty() && std::ranges::count(seen, hash) == 0) {
        seen.push_back(hash);
      }
    }
  }
  std::vector<std::string> expected(found.size());
  for (std::size_t c = 0; c < found.size(); ++c) {
    const std::string now = found[c].size() > 1 ? hash_if_readable(manifest.clips[c].path) : "";
    expected[c] = found[c].empty() || std::ranges::count(found[c], now) > 0 ? now : found[c][0];
  }
  return expected;
}

/// Adds a fault to each part whose clips or labels are not those of the others.
void compare_inputs(const std::string& folder, const Manifest& manifest,
                    std::vector<FileReport>& parts) {
  const std::vector<std::string> hashes = expected_hashes(manifest, parts);
  std::map<std::string, Labels> labels;
  for (const PlannedClip& clip : manifest.clips) {
    if (!clip.labels.empty()) {
      labels[as_utf8(clip.path)] = clip.labels;
    }
  }
  DuplicateFinder duplicates;
  for (std::size_t p = 0; p < parts.size(); ++p) {
    FileReport& part = parts[p];
    std::string reason;
    for (const auto& [clip, stored] : part.labels) {
      if (labels.try_emplace(clip, stored).first->second != stored) {
        reason = fmt::format("it has other labels for {} than the rest of the folder", clip);
      }
    }
    for (std::size_t t = 0; t < part.sha256.size(); ++t) {
      const std::int64_t row = manifest.parts[p].tasks[t].clip;
      const PlannedClip& clip = manifest.clips[row];
      if (part.sha256[t].empty()) {
        continue;
      }
      if (part.sha256[t] != hashes[row]) {
        reason = fmt::format("it was made from other content of {} than the rest", clip.path);
      } else if (auto warning = duplicates.add(clip.path, hashes[row], clip.overrides)) {
        part.warnings.push_back(std::move(*warning));
      }
    }
    if (!reason.empty()) {
      part.faults.push_back({Fault::kMixed, part_path(folder, p).string(), reason});
    }
  }
}

}  // namespace

VerifyReport verify_dataset(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) {
    FileReport report = check_file(path, nullptr);
    report.files = 1;
    return report;
  }
  const Manifest manifest = read_manifest(path);
  std::vector<FileReport> parts(manifest.parts.size());
  parallel_for(parts.size(), [&](std::size_t p) {
    parts[p] = check_file(part_path(path, p).string(), &manifest.parts[p]);
  });
  compare_inputs(path, manifest, parts);
  VerifyReport all{.is_folder = true, .files = std::ssize(parts)};
  for (const VerifyReport& part : parts) {
    all.episodes += part.episodes;
    all.failed += part.failed;
    all.bytes += part.bytes;
    all.faults.insert(all.faults.end(), part.faults.begin(), part.faults.end());
    all.skipped.insert(part.skipped.begin(), part.skipped.end());
    all.warnings.insert(all.warnings.end(), part.warnings.begin(), part.warnings.end());
  }
  for (const std::string& name : list_folder(path)) {
    if (part_number(name).value_or(0) >= parts.size()) {
      all.faults.push_back({Fault::kStray, (std::filesystem::path(path) / name).string(),
                            "the manifest does not list it"});
    }
  }
  return all;
}

}  // namespace tumble
