#include "host/dataset/contents.h"

#include <algorithm>
#include <chrono>
#include <set>

#include "host/core/text.h"
#include "host/core/version.h"
#include "host/dataset/array_names.h"
#include "host/dataset/dataset.h"
#include "host/job/job.h"

namespace tumble {
namespace {

/// A run is taken to have stopped after a pause this many times as long as its latest parts took.
constexpr double kLongestPause = 4;

void count_block(RigContents& rig, const DatasetReader& file, const Dataset::Block& block,
                 std::set<std::string>& clips) {
  for (const std::string& clip : file.read<std::string>(block.array(array_names::kClipPath))) {
    if (clips.insert(clip).second) {
      rig.clips.push_back(clip);
    }
  }
  for (const std::int64_t length :
       file.read<std::int64_t>(block.array(array_names::kEpisodeLength))) {
    ++rig.episodes;
    rig.frames += length;
  }
  for (const kernel::Status status : file.read_statuses(block.rig)) {
    using enum kernel::Status;
    if (status != kWhole) {
      ++(status == kDiverged ? rig.diverged : status == kLost ? rig.lost : rig.otherwise_failed);
    }
  }
}

/// A dataset from before physics version 5 has no `assisted` column, so its job decides.
std::int64_t count_assisted(const Dataset& data, const DatasetReader& file,
                            const Dataset::Block& block) {
  if (const std::string column = block.array("episodes/assisted"); file.has(column)) {
    return std::ranges::count(file.read<std::int64_t>(column), 1);
  }
  const Job job = parse_job({"", data.path(), {}, {}, data.job()});
  return job.is_assisted()
             ? std::ssize(file.read<std::int64_t>(block.array(array_names::kEpisodeId)))
             : 0;
}

FolderProgress measure_progress(const Dataset& data, const Manifest& manifest) {
  FolderProgress progress;
  progress.parts = std::ssize(manifest.parts);
  progress.parts_done = std::ssize(data.files());
  double cost = 0;
  for (const PlannedPart& part : manifest.parts) {
    progress.planned_episodes += part.episodes();
    cost += part.cost;
  }
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  std::vector<std::pair<double, double>> finished;  // each one's age and share
  for (std::size_t f = 0; f < data.files().size(); ++f) {
    finished.emplace_back(
        std::max(0.0, now.count() - 1e-9 * static_cast<double>(stamp_of(data.files()[f]).modified)),
        manifest.parts[data.part(f)].cost / std::max(cost, 1e-9));
    progress.share_done += finished.back().second;
  }
  if (finished.empty()) {
    return progress;
  }
  std::ranges::sort(finished);
  const double idle = finished[0].first;
  progress.seconds_idle = idle;
  const std::size_t latest = (finished.size() + 1) / 2;
  if (finished.size() > 2 && progress.parts_done < progress.parts &&
      idle < kLongestPause * (finished[latest].first - idle) + 60) {
    double share = 1e-12;
    for (std::size_t i = 0; i < latest; ++i) {
      share += finished[i].second;
    }
    progress.seconds_left = (1 - progress.share_done) * finished[latest].first / share;
  }
  return progress;
}

}  // namespace

DatasetContents read_contents(const std::string& path) {
  const Dataset data(path, Dataset::Need::kFinishedParts);
  DatasetContents contents;
  contents.job = data.job();
  contents.skipped = data.skipped();
  if (const std::optional<Manifest>& manifest = data.manifest()) {
    contents.folder = measure_progress(data, *manifest);
    contents.format_version = kFormatVersion;
    contents.physics_version = manifest->physics_version;
    contents.software = manifest->software;
  }
  std::set<std::string> devices;
  std::set<std::string> clips;
  for (const Dataset::Block& block : data.blocks()) {
    const auto file = data.open(block.file);
    devices.insert(file->text_attribute("device"));
    if (contents.rigs.empty() || contents.rigs.back().name != block.rig) {
      contents.format_version = static_cast<int>(file->number_attribute("format_version"));
      contents.physics_version = static_cast<int>(file->number_attribute("physics_version"));
      contents.software = file->text_attribute("software");
      contents.fps = file->number_attribute("fps");
      contents.step_rate = file->number_attribute("step_rate");
      contents.rigs.push_back({block.rig,
                               file->read<std::string>(block.array(array_names::kBodyName)),
                               {},
                               file->members(block.array("frames")),
                               file->members(block.array("episodes/drawn"))});
    }
    count_block(contents.rigs.back(), *file, block, clips);
    contents.rigs.back().assisted += count_assisted(data, *file, block);
  }
  contents.device = joined({devices.begin(), devices.end()});
  return contents;
}

}  // namespace tumble
