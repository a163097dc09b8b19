#include "host/job/job.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "host/core/error.h"
#include "host/core/files.h"
#include "host/core/text.h"
#include "host/job/clip_settings.h"
#include "host/job/fields.h"
#include "host/job/presets.h"
#include "host/job/rig_file.h"
#include "host/job/settings.h"

namespace tumble {
namespace fs = std::filesystem;
namespace {

constexpr std::uintmax_t kMaxJobBytes = std::uintmax_t{64} << 20;

void apply(Job& job, const Value& value) {
  if (value.key() == "clips") {
    job.clip_rules = read_clip_rules(value);
    return;
  }
  if (value.key() == "clip" || value.key().starts_with("clip.")) {
    read_clip_setting(job.fit.clip, value);
    return;
  }
  std::vector<std::string> keys = clip_keys();
  for (const Setting& setting : settings()) {
    if (setting.key == value.key()) {
      setting.read(job, value);
      return;
    }
    keys.push_back(setting.key);
  }
  const auto is_inside = [&](const std::string& key) { return key.starts_with(value.key() + "."); };
  const toml::table* table = value.node().as_table();
  if (table == nullptr || !(value.key().empty() || std::ranges::any_of(keys, is_inside))) {
    const bool has_keys = table != nullptr && !table->empty();
    const std::string key =
        value.key() + (has_keys ? "." + std::string(table->cbegin()->first.str()) : "");
    value.fail(fmt::format("there is no setting \"{}\"; the nearest is {}", excerpt(key),
                           nearest(key.substr(0, 100), keys)));
  }
  for (const auto& [name, node] : *table) {
    apply(job, value.inner(node, name.str()));
  }
}

void apply(Job& job, const Override& given) {
  toml::table table;
  try {
    table = toml::parse("value = " + given.value);
  } catch (const toml::parse_error&) {
    // Plain text needs no quotes, and a number may be written as in ".5".
    char* end = nullptr;
    const double number = std::strtod(given.value.c_str(), &end);
    if (!given.value.empty() && *end == '\0') {
      table.insert("value", number);
    }
  }
  if (table.size() != 1) {
    table = toml::table{{"value", given.value}};
  }
  apply(job, Value(*table.get("value"), given.key, given.origin, false));
}

/// Only "." is dropped, since ".." after a link does not undo it.
std::string absolute_path(const fs::path& path) {
  fs::path clean;
  for (const fs::path& part : fs::absolute(path)) {
    clean /= part == "." ? fs::path() : part;
  }
  return clean.string();
}

std::vector<std::string*> rig_paths(Job& job) {
  std::vector<std::string*> paths;
  const auto add = [&](ClipOptions& options) {
    if (options.rig && is_rig_file(*options.rig)) {
      paths.push_back(&*options.rig);
    }
  };
  add(job.fit.clip);
  std::ranges::for_each(job.clip_rules, add, &ClipRule::options);
  return paths;
}

/// Takes the job's relative paths to be from `folder`.
void anchor_paths(Job& job, const fs::path& folder) {
  for (std::string& input : job.inputs) {
    if (input.empty()) {
      throw InputError("an input's name is empty; name a BVH file or a folder");
    }
    input = absolute_path(folder / input);
  }
  for (std::string* path : rig_paths(job)) {
    *path = absolute_path(folder / *path);
  }
}

std::string choose_preset(const JobRequest& request, const toml::table& file) {
  std::string preset = request.preset;
  for (const Override& given : request.overrides) {
    preset = given.key == "preset" ? given.value : preset;
  }
  if (preset.empty() && file.contains("preset")) {
    const Value value(*file.get("preset"), "preset", request.job_file, true);
    preset = preset_names()[value.choice(preset_names())];
  }
  if (!preset.empty() && preset_text(preset).empty()) {
    throw InputError("there is no preset \"{}\"; choose one of {}", excerpt(preset),
                     joined(preset_names()));
  }
  return preset.empty() ? "track" : preset;
}

}  // namespace

int Job::steps_per_frame() const {
  return std::max(1, static_cast<int>(std::ceil(physics.min_step_rate / fps - 1e-9)));
}

kernel::StepSettings Job::step_settings() const {
  return {character.state,        static_cast<float>(step_rate()),
          steps_per_frame(),      static_cast<int>(physics.passes),
          physics.self_collision, physics.joint_limits};
}

Job resolve_job(const JobRequest& request) {
  toml::table file;
  if (!request.job_file.empty()) {
    file = parse_toml(as_utf8(decode_text(read_file(request.job_file, kMaxJobBytes))),
                      request.job_file);
  }
  Job job;
  job.fields = field_names();
  job.preset = choose_preset(request, file);
  apply(job, Value(parse_toml(preset_text(job.preset), job.preset), "", job.preset, true));
  apply(job, Value(file, "", request.job_file, true));
  anchor_paths(job, fs::path(request.job_file).parent_path());
  for (const Override& given : request.overrides) {
    apply(job, given);
  }
  if (!request.inputs.empty()) {
    job.inputs = request.inputs;
  }
  anchor_paths(job, {});
  for (const std::string* path : rig_paths(job)) {
    job.rig_files.emplace(*path, std::make_shared<const RigAsset>(read_rig_file(*path)));
  }
  return job;
}

std::string to_toml(const Job& job) {
  std::string text;
  std::string table;
  for (const Setting& setting : settings()) {
    const std::size_t dot = setting.key.find('.');
    if (dot != std::string::npos && setting.key.substr(0, dot) != table) {
      table = setting.key.substr(0, dot);
      text += fmt::format("\n[{}]\n", table);
    }
    text += fmt::format("{} = {}\n", setting.key.substr(dot + 1), setting.write(job));
  }
  text += "\n[clip]\n" + toml_lines(job.fit.clip);
  for (const ClipRule& rule : job.clip_rules) {
    text +=
        fmt::format("\n[[clips]]\nmatch = {}\n{}", toml_text(rule.match), toml_lines(rule.options));
  }
  return text;
}

std::string physical_settings(const Job& job) {
  std::vector<std::string> lines;
  for (const Setting& setting : settings()) {
    if (setting.physical && setting.write(job) != setting.write(Job())) {
      lines.push_back(setting.key + " = " + setting.write(job));
    }
  }
  std::ranges::sort(lines);
  return joined(lines, "\n");
}

}  // namespace tumble
