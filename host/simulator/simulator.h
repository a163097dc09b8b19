// A batch that its user steps, with motor targets, torques and forces of their own.
#pragma once

#include <memory>
#include <span>

#include "host/devices/gpu.h"
#include "host/sim/backend.h"
#include "host/sim/schedule.h"
#include "host/simulator/stored_state.h"

namespace tumble {

/// Each character is an episode of the job, and matches a run bit for bit until the user acts on
/// it. Unlike in a run, a character continues past the end or loss of its clip, and stops only if
/// it diverges. Not thread-safe. Bad arguments throw InputError and change nothing.
class Simulator {
 public:
  using Indices = std::span<const std::int64_t>;

  struct Options {
    std::int64_t characters = 1;
    bool on_gpu = false;
    GpuOptions gpu = {};
    int threads = 0;  // 0 for all the cores
    std::string instruction_set = "";
  };

  /// The episode that a character is playing.
  struct Assignment {
    std::int64_t clip = 0, number = 0;
    int length = 0;  // the frames that it would have in a run
    double start_time = 0;
    kernel::EpisodeSpec spec = {};
    std::shared_ptr<const Schedule> schedule = nullptr;
  };

  /// The complete state of some characters.
  struct Snapshot {
    std::uint64_t identity = 0;  // a hash of the job and its clips
    bool has_actions = false, has_torques = false, has_forces = false;
    std::vector<Assignment> assignments = {};
    kernel::RigSize rig = {};
    std::vector<std::vector<float>> words = {};  // of each of the simulator's arrays
    /// A snapshot that was stored has these in place of `rig` and `words`. Such a snapshot's
    /// assignments have only their clips and numbers, and are drawn again when the snapshot is
    /// restored.
    NamedArrays stored = {};

    NamedArrays named_arrays() const;
  };

  /// The user's numbers. With none, the argument was left out.
  struct Input {
    std::span<const float> values = {};
    bool is_on_gpu = false;
  };

  /// Each array is on the host, and may be empty to leave those values as they are.
  struct Poses {
    std::span<const float> root_pos, root_vel;     // [character][3]
    std::span<const float> joint_quat, joint_vel;  // [character][body][4] and [3], as the fields
  };

  /// Character i starts as episode i / C of clip i mod C.
  Simulator(Job job, std::vector<std::shared_ptr<const Source>> sources, const Options& options);

  const Job& job() const { return job_; }
  const std::vector<std::shared_ptr<const Source>>& sources() const { return sources_; }
  kernel::FrameDims frame_dims() const { return kernel::frame_dims(*rig_); }
  const std::string& device() const { return device_; }
  int gpu() const { return stepper_->gpu(); }
  std::int64_t size() const { return size_; }
  std::span<const Assignment> assignments() const { return std::span(assignments_).first(size_); }
  std::vector<kernel::EpisodeResult> results() const;
  CharacterInstance instance(std::int64_t character) const;

  /// A field's latest frame, with a row for each character, at a fixed address in the device's
  /// memory. Null if the job does not store the field.
  std::shared_ptr<void> output(kernel::Output output) const;

  /// Restarts characters. By default each keeps its clip, and takes its next episode number.
  void reset(Indices characters, Indices clips, Indices numbers);
  /// The arrays are [character][body][4] and [3], and hold until set again. With no `quats` the
  /// motors follow the clip. With no `angular_velocities` those are zero.
  void set_motor_targets(Indices characters, const Input& quats, const Input& angular_velocities);
  /// [character][body][3], in the parent's axes or the world's. These take the place of targets.
  void set_motor_torques(Indices characters, const Input& torques, bool is_in_world);
  /// Each array is [character][body][3] or empty, and holds until set again.
  void set_forces(Indices characters, const Input& forces, const Input& torques);
  /// The characters keep their place in their clips, and forget their contacts.
  void set_poses(Indices characters, const Poses& poses);
  void step(int frames);
  void wait_for_all_streams() const { stepper_->wait_for_all_streams(); }
  void copy_to_host(const void* from, std::int64_t bytes, void* to) const;

  Snapshot save(Indices characters) const;
  /// A snapshot of one character may be given to many.
  void restore(const Snapshot& snapshot, Indices characters);

 private:
  friend class ImitationTask;

  /// Device memory with `width` 32-bit words for each character.
  struct Array {
    std::shared_ptr<void> memory;
    std::int64_t width = 0;
    std::int64_t lanes = 1, pitch = 0;  // characters interleave by `lanes`, `pitch` words apart

    std::vector<std::int64_t> starts(Indices characters) const;
  };
  struct Argument {
    const char* name;
    Input input;
    int width;
    int bodies;  // for each character
    int first_body = 0;
  };
  template <class T>
  static constexpr std::int64_t kWords = sizeof(T) / 4;
  /// Characters start in groups of this size, to bound the temporary memory.
  static constexpr std::size_t kMaxStartedAtOnce = 1024;
  enum { kTiles = kernel::kOutputCount, kResults, kActions, kForces, kArrayCount };

  static std::vector<std::int64_t> first_indices(std::size_t count);
  void check(Indices characters) const;
  void check(const Argument& argument, Indices characters) const;
  kernel::GivenArray on_device(const Argument& argument, int slot);
  void give(int array, Indices characters, const Argument& first, const Argument& second,
            float pad = 0);
  void for_each_index(int count, const std::function<void(int)>& work) const;
  void store_references();
  Array make_array(std::int64_t width) const;
  template <class T>
  std::shared_ptr<void> upload(std::span<const T> items, std::int64_t room) const {
    static_assert(sizeof(T) % 4 == 0);
    const Array all{stepper_->allocate(room * kWords<T>), std::ssize(items) * kWords<T>};
    write(all, first_indices(1), items.data());
    return all.memory;
  }
  void write(const Array& array, Indices characters, const void* from) const;
  void read(const Array& array, Indices characters, void* to) const;
  Snapshot begin(std::span<const Assignment> assignments) const;
  void settle(std::span<const float> records, std::span<const kernel::EpisodeSpec> specs,
              Snapshot& snapshot) const;
  Snapshot from_stored(const Snapshot& snapshot) const;
  void start(Indices characters, std::span<const Assignment> assignments);
  void place(const Snapshot& snapshot, Indices characters);
  void store_specs(Indices characters);
  kernel::Batch batch() const;
  float* floats(int array) const { return static_cast<float*>(arrays_[array].memory.get()); }

  std::uint64_t identity_;
  Job job_;
  EpisodeMaker maker_;
  std::vector<std::shared_ptr<const Source>> sources_;
  std::int64_t size_;
  /// Runs work whose parallel loops get the simulator's threads.
  std::function<void(const std::function<void()>&)> in_arena_;
  std::unique_ptr<kernel::Stepper> stepper_;
  std::string device_;
  std::unique_ptr<kernel::Topology> rig_;
  kernel::TileSize tile_;
  kernel::StepSettings settings_;

  std::vector<Assignment> assignments_;  // padded with hidden characters to fill the last tile
  std::vector<float> references_;
  std::vector<std::int64_t> reference_offsets_;  // of each clip
  Schedule schedule_;  // includes finished episodes' entries, until it fills up
  std::size_t interval_capacity_ = 0, ramp_capacity_ = 0;

  // These live in the device's memory.
  std::array<Array, kArrayCount> arrays_;
  Array specs_;
  std::array<Array, 2> staged_;  // copies of arguments that came on the host
  std::shared_ptr<void> stored_rig_, stored_references_, intervals_, ramps_;
};

}  // namespace tumble
