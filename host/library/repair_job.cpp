#include "host/library/repair_job.h"

#include <filesystem>
#include <map>

#include "host/core/error.h"
#include "host/core/text.h"
#include "host/export/export.h"
#include "host/source/clip_search.h"

namespace tumble {
namespace {

namespace fs = std::filesystem;

// The datasets within the output. A second run finds them, and goes on from where the first ended.
constexpr const char* kUnassistedFolder = "unassisted.dataset";
constexpr const char* kAssistedFolder = "assisted.dataset";

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative =
      fs::weakly_canonical(path).lexically_relative(fs::weakly_canonical(folder));
  return !relative.empty() && *relative.begin() != "..";
}

bool holds(const std::string& path, const std::string& bytes) {
  return fs::is_regular_file(path) && InputFile(path).read(0, bytes.size() + 1) == bytes;
}

/// Where each clip's repaired file goes, without its extension. A folder's tree is kept.
std::map<std::string, fs::path> plan_names(const Job& job, const fs::path& output) {
  std::map<std::string, fs::path> names;
  std::map<fs::path, std::string> clips;
  for (const std::string& clip : find_clips(job, [](const std::string&) {})) {
    const auto input = std::ranges::find_if(job.inputs, [&](const std::string& folder) {
      return clip.starts_with((fs::path(folder) / "").string());
    });
    if (is_within(take_of(clip).file, output) ||
        (input != job.inputs.end() && is_within(output, *input))) {
      throw InputError(
          "{}: the repaired clips would mix with {}; choose a folder apart from the inputs",
          output.string(), clip);
    }
    const fs::path within =
        input == job.inputs.end() ? "" : clip.substr((fs::path(*input) / "").string().size());
    names[clip] = output / within.parent_path() / clip_stem(clip);
    if (const auto [other, is_new] = clips.emplace(names[clip], clip); !is_new) {
      throw InputError("{}: its repaired file would have the name of {}'s; rename one", clip,
                       other->second);
    }
  }
  return names;
}

/// The kind of export and its extension: what `--format` asks for, or else the source's own form.
std::pair<std::string, std::string> output_format(const SourceForm& form,
                                                  const std::string& asked) {
  if (asked == "smpl" || (asked.empty() && form.kind == SourceForm::kSmpl)) {
    return {"smpl", ".npz"};
  }
  if (asked == "joints" || !form.points.empty()) {
    return {"joints", form.is_bare_array ? ".npy" : ".npz"};
  }
  return {"", ".bvh"};
}

class Repairer {
 public:
  Repairer(const RunRequest& asked, const std::string& format, const RunListener& listener)
      : asked_(asked), format_(format), listener_(listener) {}

  std::vector<RepairOutcome> repair() {
    JobRequest request = asked_.job;
    request.preset = "unassisted";
    const Job job = load_job(request);
    const fs::path output = asked_.options.output;
    names_ = plan_names(job, output);
    if (!asked_.options.overwrite && !list_folder(output).empty() &&
        !fs::exists(output / kUnassistedFolder)) {
      throw InputError("{}: it has files in it already; add --overwrite, or choose another folder",
                       output.string());
    }
    const std::vector<std::string> lost = run_and_write(job, RepairOutcome::kByMotors);
    if (!lost.empty()) {
      for (const std::string& clip : lost) {
        listener_.warning(clip +
                          ": no body can follow it by its motors alone, so outside forces help");
      }
      request.preset = "track";
      request.inputs = lost;
      request.overrides.insert(request.overrides.begin(), {"contact.soft", "true", "repair"});
      for (const std::string& clip : run_and_write(load_job(request), RepairOutcome::kAssisted)) {
        listener_.skipped(clip + ": it could not be repaired");
      }
    }
    std::vector<RepairOutcome> outcomes;
    outcomes.reserve(names_.size());
    for (const auto& [clip, name] : names_) {
      outcomes.push_back(written_.contains(clip) ? written_.at(clip) : RepairOutcome{clip});
    }
    return outcomes;
  }

 private:
  /// Returns the clips that were not followed to their ends. The others get `status`.
  std::vector<std::string> run_and_write(const Job& job, RepairOutcome::Status status) {
    RunOptions options = asked_.options;
    options.output = fs::path(options.output) /
                     (status == RepairOutcome::kByMotors ? kUnassistedFolder : kAssistedFolder);
    run_job(job, options, listener_);
    const Dataset data(options.output);
    std::vector<std::string> lost;
    for (std::int64_t index = 0; index < data.episodes(); ++index) {
      const StoredEpisode episode(data, index);
      const auto clip = episode.value<std::string>(array_names::kClipPath);
      if (!names_.contains(clip) || episode.value<std::int64_t>(array_names::kEpisodeNumber) != 0 ||
          episode.value<std::int64_t>(array_names::kEpisodeSegment) != 0) {
        continue;
      }
      if (episode.status() != kernel::Status::kWhole || episode.length() == 0) {
        lost.push_back(clip);
        continue;
      }
      try {
        written_[clip] = {clip, write(episode, names_.at(clip)), status};
      } catch (const InputError& error) {
        listener_.skipped(error.what());
      }
    }
    return lost;
  }

  /// Returns the file's name.
  std::string write(const StoredEpisode& episode, const fs::path& stem) const {
    const auto [kind, suffix] = output_format(episode.source_form(), format_);
    std::string name = stem.string() + suffix;
    Exporter exporter(name, kind, true);
    for (const std::string& warning : exporter.check(episode, name)) {
      listener_.warning(fmt::format("{}: {}", name, warning));
    }
    // A file that is there already counts as repaired only if it has the same bytes.
    const std::string bytes = exporter.files_of(episode, name)[0];
    if (!holds(name, bytes)) {
      make_folder(stem.parent_path());
      write_file(name, bytes, asked_.options.overwrite);
    }
    return name;
  }

  const RunRequest& asked_;
  const std::string& format_;
  const RunListener& listener_;
  std::map<std::string, fs::path> names_;
  std::map<std::string, RepairOutcome> written_;
};

}  // namespace

std::vector<RepairOutcome> repair_job(const RunRequest& asked, const std::string& format,
                                      const RunListener& listener) {
  if (!format.empty() && format != "smpl" && format != "joints") {
    throw InputError("the format must be smpl or joints, not \"{}\"", excerpt(format));
  }
  return Repairer(asked, format, listener).repair();
}

}  // namespace tumble
