#include "host/simulator/simulator.h"

#include <tbb/task_arena.h>

#include <cstring>
#include <numeric>

#include "host/core/error.h"
#include "host/core/hash.h"
#include "host/core/text.h"
#include "host/core/threads.h"
#include "host/devices/backends.h"
#include "host/job/fields.h"
#include "host/sim/batch.h"
#include "host/sim/reference.h"

namespace tumble {
namespace {

constexpr std::int64_t kMaxCharacters = 1 << 20;
constexpr int kEndless = INT32_MAX;

std::uint64_t identify(const Job& job, const std::vector<std::shared_ptr<const Source>>& sources) {
  std::string text =
      fmt::format("{}\n{}\n{}", physical_settings(job), job.seed, joined(job.fields));
  for (const auto& source : sources) {
    text += fmt::format("\n{}\n{}", source->sha256, source->overrides);
  }
  return hash64(text);
}

Job for_stepping(Job job) {
  job.planner.enabled = false;
  job.lost_distance = HUGE_VAL;
  return job;
}

const std::shared_ptr<const Source>& with_most_obstacles(
    const std::vector<std::shared_ptr<const Source>>& sources) {
  return sources.at(std::ranges::max_element(sources, {}, &Source::max_obstacles) -
                    sources.begin());
}

}  // namespace

Simulator::Simulator(Job job, std::vector<std::shared_ptr<const Source>> sources,
                     const Options& options)
    : identity_(identify(job, sources)),
      job_(for_stepping(std::move(job))),
      maker_(job_),
      sources_(std::move(sources)),
      size_(options.characters),
      rig_(make_topology(*with_most_obstacles(sources_))),
      tile_(kernel::tile_size(*rig_)),
      settings_(job_.step_settings()) {
  if (size_ < 1 || size_ > kMaxCharacters) {
    throw InputError("there cannot be {} characters; choose from 1 to {}", size_,
                     grouped(kMaxCharacters));
  }
  for (const auto& source : sources_) {
    if (!same_topology(source->fit.ragdoll, sources_[0]->fit.ragdoll) ||
        !std::ranges::equal(source->sensors, sources_[0]->sensors, {}, &SensorSite::body,
                            &SensorSite::body)) {
      throw InputError("{}: its rig is not that of {}; make a simulator for each", source->path,
                       sources_[0]->path);
    }
  }
  const std::unique_ptr<Backend> backend = options.on_gpu
                                               ? make_cuda_backend(job_, options.gpu)
                                               : make_cpu_backend(job_, options.instruction_set);
  device_ = backend->device();
  const auto arena = std::make_shared<tbb::task_arena>(
      options.threads > 0 ? options.threads : int{tbb::task_arena::automatic});
  in_arena_ = [arena](const std::function<void()>& work) { arena->execute(work); };
  in_arena_([&] { stepper_ = backend->make_stepper(with_most_obstacles(sources_), size_); });

  const std::int64_t lanes = stepper_->lanes();
  assignments_.resize((size_ + lanes - 1) / lanes * lanes);
  for (const Field& field : find_fields(job_.fields)) {
    arrays_[field.output] = make_array(frame_dims().floats(field.output));
  }
  const std::int64_t reals = stepper_->tile_reals(tile_);
  arrays_[kTiles] = {make_array(reals).memory, tile_.kept, lanes, reals * lanes};
  arrays_[kResults] = make_array(kWords<kernel::EpisodeResult>);
  arrays_[kActions] = make_array(kernel::action_width(rig_->bodies));
  arrays_[kForces] = make_array(kernel::action_width(rig_->bodies));
  specs_ = make_array(kWords<kernel::EpisodeSpec>);
  stored_rig_ = upload<kernel::Topology>({rig_.get(), 1}, 1);
  store_references();

  std::vector<Assignment> assignments;
  assignments.reserve(assignments_.size());
  for (std::int64_t i = 0; i < std::ssize(assignments_); ++i) {
    assignments.push_back({i % std::ssize(sources_), i / std::ssize(sources_)});
  }
  start(first_indices(assignments.size()), assignments);
}

std::vector<std::int64_t> Simulator::first_indices(std::size_t count) {
  std::vector<std::int64_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

void Simulator::for_each_index(int count, const std::function<void(int)>& work) const {
  in_arena_([&] { parallel_for(count, work); });
}

Simulator::Array Simulator::make_array(std::int64_t width) const {
  return {stepper_->allocate(width * std::ssize(assignments_)), width, 1, width};
}

void Simulator::store_references() {
  const int width = kernel::reference_width(rig_->bodies);
  reference_offsets_ = {0};
  for (const auto& source : sources_) {
    const std::int64_t keys = settings_.features.reference ? all_keys(job_, source->fit.motion) : 0;
    reference_offsets_.push_back(reference_offsets_.back() + keys * width);
  }
  references_.resize(reference_offsets_.back());
  for_each_index(static_cast<int>(sources_.size()), [&](int clip) {
    const Fit& fit = sources_[clip]->fit;
    fill_reference(job_, fit.unplanned_motion ? *fit.unplanned_motion : fit.motion, 0,
                   {references_.data() + reference_offsets_[clip],
                    references_.data() + reference_offsets_[clip + 1]});
  });
  stored_references_ = upload<float>(references_, std::ssize(references_));
}

std::vector<std::int64_t> Simulator::Array::starts(Indices characters) const {
  std::vector<std::int64_t> all;
  for (const std::int64_t character : characters) {
    all.push_back(character / lanes * pitch + character % lanes);
  }
  return all;
}

void Simulator::write(const Array& array, Indices characters, const void* from) const {
  if (array.width > 0 && !characters.empty()) {
    stepper_->write({array.memory.get(), array.starts(characters), array.width, array.lanes}, from);
  }
}

void Simulator::read(const Array& array, Indices characters, void* to) const {
  if (array.width > 0 && !characters.empty()) {
    stepper_->read({array.memory.get(), array.starts(characters), array.width, array.lanes}, to);
  }
}

void Simulator::copy_to_host(const void* from, std::int64_t bytes, void* to) const {
  if (bytes > 0) {
    stepper_->copy_out(from, bytes, to);
  }
}

void Simulator::check(Indices characters) const {
  std::vector<bool> is_named(size_);
  for (const std::int64_t character : characters) {
    if (character < 0 || character >= size_) {
      throw InputError("there is no character {}; they count from 0 to {}", character, size_ - 1);
    }
    if (is_named[character]) {
      throw InputError("character {} is named twice; name each once", character);
    }
    is_named[character] = true;
  }
}

std::vector<kernel::EpisodeResult> Simulator::results() const {
  std::vector<kernel::EpisodeResult> all(size_);
  read(arrays_[kResults], first_indices(size_), all.data());
  return all;
}

CharacterInstance Simulator::instance(std::int64_t character) const {
  check({&character, 1});
  const Assignment& assignment = assignments_[character];
  return EpisodeInstance(job_, maker_.make(sources_[assignment.clip], assignment.number))
      .character();
}

std::shared_ptr<void> Simulator::output(kernel::Output output) const {
  return arrays_[output].memory;
}

Simulator::Snapshot Simulator::begin(std::span<const Assignment> assignments) const {
  const std::size_t count = assignments.size();
  Snapshot snapshot{.assignments = {assignments.begin(), assignments.end()}};
  for (const Array& array : arrays_) {
    snapshot.words.emplace_back(count * array.width);
  }
  std::vector<float> records(count * tile_.record);
  std::vector<kernel::EpisodeSpec> specs(count);
  for_each_index(static_cast<int>(count), [&](int i) {
    Assignment& assignment = snapshot.assignments[i];
    Episode episode = maker_.make(sources_[assignment.clip], assignment.number);
    assignment.length = episode.frames;
    assignment.start_time = episode.start_time;
    assignment.schedule = std::make_shared<const Schedule>(
        fill_episode(job_, episode, *rig_,
                     std::span(records).subspan(std::size_t{1} * i * tile_.record, tile_.record),
                     assignment.spec));
    assignment.spec.reference = reference_span(job_, episode, kEndless);
    assignment.spec.reference.offset = reference_offsets_[assignment.clip];
    assignment.spec.frames = kEndless;
    specs[i] = assignment.spec;
  });
  settle(records, specs, snapshot);
  const std::vector<kernel::EpisodeResult> results(count);
  std::memcpy(snapshot.words[kResults].data(), results.data(), std::span(results).size_bytes());
  return snapshot;
}

/// Fills a snapshot's tiles and fields from records. The CPU does this work for every device, since
/// all give the same bits.
void Simulator::settle(std::span<const float> records, std::span<const kernel::EpisodeSpec> specs,
                       Snapshot& snapshot) const {
  std::vector<kernel::EpisodeResult> results(specs.size());
  kernel::Batch batch{.rig = rig_.get(),
                      .settings = settings_,
                      .episodes = static_cast<int>(specs.size()),
                      .records = records.data(),
                      .specs = specs.data(),
                      .references = references_.data(),
                      .actions = nullptr,
                      .results = results.data(),
                      .in_place = true};
  for (const Field& field : find_fields(job_.fields)) {
    // A sensor has read nothing yet.
    if (field.source != FieldSource::kSensors) {
      batch.outputs[field.output] = snapshot.words[field.output].data();
    }
  }
  begin_on_cpu(batch, snapshot.words[kTiles].data());
}

void Simulator::start(Indices characters, std::span<const Assignment> assignments) {
  for (std::size_t first = 0; first < assignments.size(); first += kMaxStartedAtOnce) {
    const std::size_t count = std::min(kMaxStartedAtOnce, assignments.size() - first);
    place(begin(assignments.subspan(first, count)), characters.subspan(first, count));
  }
}

void Simulator::place(const Snapshot& snapshot, Indices characters) {
  const bool is_shared = snapshot.assignments.size() != characters.size();
  for (std::size_t i = 0; i < characters.size(); ++i) {
    assignments_[characters[i]] = snapshot.assignments[is_shared ? 0 : i];
  }
  for (std::size_t a = 0; a < arrays_.size(); ++a) {
    for (std::size_t i = 0; i < (is_shared ? characters.size() : 1); ++i) {
      write(arrays_[a], is_shared ? characters.subspan(i, 1) : characters,
            snapshot.words[a].data());
    }
  }
  store_specs(characters);
}

/// Appends the characters' schedules to the device's. When the device's arrays are full, all the
/// characters' schedules are laid out again.
void Simulator::store_specs(Indices characters) {
  std::vector<kernel::EpisodeSpec> specs;
  const auto add = [&](Indices chosen) {
    specs.clear();
    for (const std::int64_t character : chosen) {
      const Assignment& assignment = assignments_[character];
      kernel::EpisodeSpec& spec = specs.emplace_back(assignment.spec);
      spec.first_interval =
          schedule_.append(assignment.schedule ? *assignment.schedule : Schedule{});
      spec.end_interval = std::ssize(schedule_.intervals);
    }
    write(specs_, chosen, specs.data());
  };
  const std::int64_t old_intervals = std::ssize(schedule_.intervals);
  const std::int64_t old_ramps = std::ssize(schedule_.ramps);
  add(characters);
  if (schedule_.intervals.size() > interval_capacity_ || schedule_.ramps.size() > ramp_capacity_) {
    schedule_ = {};
    add(first_indices(assignments_.size()));
    interval_capacity_ = 2 * schedule_.intervals.size();
    ramp_capacity_ = 2 * schedule_.ramps.size();
    intervals_ = upload<kernel::RampInterval>(schedule_.intervals, interval_capacity_);
    ramps_ = upload<kernel::ParameterRamp>(schedule_.ramps, ramp_capacity_);
    return;
  }
  const auto write_from = [&]<class T>(const std::shared_ptr<void>& memory,
                                       const std::vector<T>& items, std::int64_t first) {
    write({memory, (std::ssize(items) - first) * kWords<T>, 1, kWords<T>}, {&first, 1},
          items.data() + first);
  };
  write_from(intervals_, schedule_.intervals, old_intervals);
  write_from(ramps_, schedule_.ramps, old_ramps);
}

void Simulator::reset(Indices characters, Indices clips, Indices numbers) {
  check(characters);
  for (const Indices given : {clips, numbers}) {
    if (!given.empty() && given.size() != characters.size()) {
      throw InputError("there are {} values for {}; give one for each", given.size(),
                       counted(std::ssize(characters), "character"));
    }
  }
  // This stride keeps characters that share a clip on different episodes.
  const std::int64_t stride = (size_ - 1) / std::ssize(sources_) + 1;
  std::vector<Assignment> assignments;
  for (std::size_t i = 0; i < characters.size(); ++i) {
    const Assignment& old = assignments_[characters[i]];
    const Assignment& assignment = assignments.emplace_back(Assignment{
        clips.empty() ? old.clip : clips[i], numbers.empty() ? old.number + stride : numbers[i]});
    if (assignment.clip < 0 || assignment.clip >= std::ssize(sources_)) {
      throw InputError("there is no clip {}; they count from 0 to {}", assignment.clip,
                       sources_.size() - 1);
    }
    if (assignment.number < 0 || assignment.number > INT64_MAX / 2) {
      throw InputError("there is no episode {}; they count from 0", assignment.number);
    }
  }
  start(characters, assignments);
}

kernel::Batch Simulator::batch() const {
  kernel::Batch batch{
      .rig = static_cast<const kernel::Topology*>(stored_rig_.get()),
      .settings = settings_,
      .episodes = static_cast<int>(assignments_.size()),
      .specs = static_cast<const kernel::EpisodeSpec*>(specs_.memory.get()),
      .references = static_cast<const float*>(stored_references_.get()),
      .intervals = static_cast<const kernel::RampInterval*>(intervals_.get()),
      .ramps = static_cast<const kernel::ParameterRamp*>(ramps_.get()),
      .actions = floats(kActions),
      .results = static_cast<kernel::EpisodeResult*>(arrays_[kResults].memory.get()),
      .in_place = true,
      .forces = floats(kForces)};
  OutputSet produced = job_.produced_outputs();
  if (settings_.features.given_forces) {
    produced.set(kernel::kPushForce).set(kernel::kPushTorque);
  }
  for (int output = 0; output < kernel::kOutputCount; ++output) {
    batch.outputs[output] = produced[output] ? floats(output) : nullptr;
  }
  return batch;
}

void Simulator::step(int frames) {
  if (frames < 0 || frames == kEndless) {
    throw InputError("it cannot step {} frames; give a count from 0", frames);
  }
  in_arena_([&] { stepper_->step(batch(), tile_, floats(kTiles), frames); });
}

}  // namespace tumble
