#include "host/run/replay.h"

#include <algorithm>
#include <cmath>

#include "host/core/error.h"
#include "host/dataset/array_names.h"
#include "host/import/clip_file.h"

namespace tumble {

Replay::Replay(const std::string& path, const Job& job) : job_(job), maker_(job), data_(path) {
  for (const Dataset::Block& block : data_.blocks()) {
    const auto file = data_.open(block.file);
    physics_version_ = static_cast<int>(file->number_attribute("physics_version"));
    const std::vector<std::string> fields = file->members(block.array("frames"));
    if (!job.planner.enabled || std::ranges::count_if(fields, [](const std::string& name) {
                                  return name.starts_with("motor_target");
                                }) < 2) {
      throw InputError(
          "{}: it holds no actions; make it with --preset unassisted --fields "
          "+motor_target,+motor_target_vel",
          path);
    }
    const std::vector<std::int64_t> ids =
        file->read<std::int64_t>(block.array(array_names::kEpisodeId));
    const RowRange all{0, std::ssize(ids)};
    const auto first = file->read<std::int64_t>(block.array(array_names::kEpisodeFirst), all);
    const auto length = file->read<std::int64_t>(block.array(array_names::kEpisodeLength), all);
    const auto status = file->read_statuses(block.rig, all);
    const auto clip_time = file->read<double>(block.array(array_names::kEpisodeClipTime), all);
    const auto read_or = [&](const char* name, double otherwise) {
      return file->has(block.array(name)) ? file->read<double>(block.array(name), all)
                                          : std::vector<double>(ids.size(), otherwise);
    };
    const auto give_up_time = read_or("episodes/give_up_time", -1);
    const auto planned_share = read_or("episodes/planned_share", 1);
    for (std::size_t e = 0; e < ids.size(); ++e) {
      episodes_[ids[e]] = {&block,
                           {first[e], length[e]},
                           clip_time[e],
                           give_up_time[e],
                           status[e] != kernel::Status::kWhole,
                           planned_share[e],
                           static_cast<std::int64_t>(e)};
    }
  }
}

void Replay::take_actions(Episode& episode, const Stored& stored) const {
  if (stored.give_up_time >= 0) {
    let_fall(job_, episode, static_cast<int>(std::lround(stored.give_up_time * job_.fps)));
  }
  const auto file = data_.open(stored.block->file);
  const auto quats = file->read_frames(stored.block->array("frames/motor_target"), stored.rows);
  const auto angular_velocities =
      file->read_frames(stored.block->array("frames/motor_target_vel"), stored.rows);
  const std::int64_t count = stored.rows.count * episode.source->frame_dims().bodies;
  if (stored.rows.count > episode.frames || std::ssize(quats) != 4 * count ||
      std::ssize(angular_velocities) != 3 * count) {
    throw InputError("{}: its actions do not fit the episode; make it again", data_.path());
  }
  using kernel::ActionLayout;
  std::vector<float> actions(ActionLayout::kWidth * count);
  for (std::int64_t i = 0; i < count; ++i) {
    float* action = &actions[ActionLayout::kWidth * i];
    std::copy_n(&quats[4 * i], 4, action);
    std::copy_n(&angular_velocities[3 * i], 3, action + ActionLayout::kVector);
  }
  episode.frames = static_cast<int>(stored.rows.count);
  episode.is_lost = stored.is_lost;
  episode.searched_frames = static_cast<int>(std::lround(stored.planned_share * episode.frames));
  episode.actions = std::make_shared<const std::vector<float>>(std::move(actions));
}

void Replay::refuse_episode(const std::string& clip, std::int64_t number) const {
  throw InputError(
      "{}: it has no episode {} of {} with these settings; change only what is stored, such as "
      "fields and sensors",
      data_.path(), number, clip);
}

void Replay::require_episodes(const ClipWork& work) const {
  if (work.is_withdrawn) {
    return;
  }
  const std::string sha256 = hash_if_readable(work.path);
  const std::string overrides = recorded_overrides(job_.fit_options(work.path));
  for (const EpisodeRange& range : work.ranges) {
    for (std::int64_t number = range.first; number < range.first + range.count; ++number) {
      if (episodes_.contains(maker_.id(sha256, overrides, number, 0))) {
        continue;
      }
      if (can_load(work.path, job_)) {
        refuse_episode(work.path, number);
      }
      return;
    }
  }
}

std::vector<Episode> Replay::segments(Episode whole) const {
  const auto start = episodes_.find(whole.id);
  if (start == episodes_.end()) {
    refuse_episode(whole.source->path, whole.number);
  }
  const Stored& stored = start->second;
  const auto file = data_.open(stored.block->file);
  if (const std::string column = stored.block->array("episodes/planned_start"); file->has(column)) {
    const std::vector<double> state = file->read<double>(column, {stored.row, 1});
    if (std::ranges::any_of(state, [](double number) { return number != 0; })) {
      whole = maker_.make(whole.source, whole.number, StartTime::kOnPeriod);
      if (std::ssize(state) != std::int64_t{kStartWidth} * whole.source->frame_dims().bodies) {
        throw InputError("{}: its start does not fit the episode; make it again", data_.path());
      }
      whole.planned_start.assign(state.begin(), state.end());
    }
  }
  std::vector<Episode> all{whole};
  take_actions(all[0], start->second);
  for (int segment = 1;; ++segment) {
    const auto next = episodes_.find(maker_.id(whole, segment));
    if (next == episodes_.end()) {
      return all;
    }
    const auto frame = static_cast<int>(
        std::lround((next->second.clip_time - start->second.clip_time) * job_.fps));
    take_actions(all.emplace_back(maker_.make_segment(whole, segment, frame)), next->second);
  }
}

}  // namespace tumble
