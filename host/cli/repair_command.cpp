// Simulates each clip with its motors alone, and writes it back in the form that it came in.
#include <filesystem>
#include <map>
#include <set>

#include "host/cli/commands.h"
#include "host/cli/progress.h"
#include "host/core/error.h"
#include "host/core/text.h"
#include "host/export/export.h"
#include "host/source/clip_search.h"

namespace tumble::cli {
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
  explicit Repairer(const Arguments& args) : args_(args), progress_(args.quiet) {}

  ExitStatus repair() {
    JobRequest request = args_.job;
    request.preset = "unassisted";
    const Job job = load_job(request);
    const fs::path output = args_.options.output;
    names_ = plan_names(job, output);
    if (!args_.options.overwrite && !list_folder(output).empty() &&
        !fs::exists(output / kUnassistedFolder)) {
      throw InputError("{}: it has files in it already; add --overwrite, or choose another folder",
                       output.string());
    }
    const std::vector<std::string> lost = run_and_write(job, kUnassistedFolder);
    const std::int64_t unassisted = written_;
    if (!lost.empty()) {
      for (const std::string& clip : lost) {
        progress_.say(
            fmt::format("tumble: warning: {}: no body can follow it by its motors alone, so "
                        "outside forces help",
                        printable(clip)));
      }
      request.preset = "track";
      request.inputs = lost;
      request.overrides.insert(request.overrides.begin(), {"contact.soft", "true", "repair"});
      for (const std::string& clip : run_and_write(load_job(request), kAssistedFolder)) {
        progress_.say(fmt::format("tumble: {}: it could not be repaired", printable(clip)));
      }
    }
    if (!args_.quiet) {
      fmt::print("Repaired {} of {} into {}: {} by motors alone, and {} with outside forces\n",
                 grouped(written_), counted(std::ssize(names_), "clip"), printable(output.string()),
                 grouped(unassisted), grouped(written_ - unassisted));
    }
    return written_ == std::ssize(names_) ? kDone : kDoneWithFaults;
  }

 private:
  /// Returns the clips that were not followed to their ends.
  std::vector<std::string> run_and_write(const Job& job, const char* folder) {
    RunOptions options = args_.options;
    options.output = (fs::path(options.output) / folder).string();
    run_job(job, options, progress_.listener());
    progress_.clear();
    const Dataset data(options.output);
    std::vector<std::string> lost;
    for (std::int64_t index = 0; index < data.episodes(); ++index) {
      const StoredEpisode episode(data, index);
      const auto clip = episode.value<std::string>("clips/path");
      if (!names_.contains(clip) || episode.value<std::int64_t>("episodes/number") != 0 ||
          episode.value<std::int64_t>("episodes/segment") != 0) {
        continue;
      }
      if (episode.value<std::int64_t>("episodes/status") != 0 || episode.length() == 0) {
        lost.push_back(clip);
      } else {
        write(episode, names_.at(clip));
      }
    }
    return lost;
  }

  void write(const StoredEpisode& episode, const fs::path& stem) {
    const auto [kind, suffix] = output_format(episode.source_form(), args_.format);
    const std::string name = stem.string() + suffix;
    try {
      Exporter exporter(name, kind, true);
      for (const std::string& warning : exporter.check(episode, name)) {
        progress_.say(fmt::format("tumble: warning: {}: {}", printable(name), warning));
      }
      // A file that is there already counts as repaired only if it has the same bytes.
      const std::string bytes = exporter.files_of(episode, name)[0];
      if (!holds(name, bytes)) {
        make_folder(stem.parent_path());
        write_file(name, bytes, args_.options.overwrite);
      }
      ++written_;
    } catch (const InputError& error) {
      progress_.say(fmt::format("tumble: skipped {}", printable(error.what())));
    }
  }

  const Arguments& args_;
  Progress progress_;
  std::map<std::string, fs::path> names_;
  std::int64_t written_ = 0;
};

}  // namespace

ExitStatus repair(const Arguments& args) { return Repairer(args).repair(); }

}  // namespace tumble::cli
