// A batch of characters that you step, with motor targets, torques and forces of your own.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "tumble/request.h"

namespace tumble::api {

/// Each character is an episode of the request's job, and has a run's bits until you act on it. It
/// goes on past the end of its clip. Only one thread may use a simulator at a time.
///
/// Arrays are on the host, with a row for each character that is named. To name none is to name
/// all.
class TUMBLE_API Simulator {
 public:
  using Characters = std::span<const std::int64_t>;

  /// The whole state of some characters.
  class Snapshot {
    friend class Simulator;
    std::shared_ptr<const void> state_;
  };

  /// Character i starts as episode i / C of clip i mod C. The request needs no output.
  Simulator(const Request& request, std::int64_t characters);
  Simulator(Simulator&&) noexcept;
  Simulator& operator=(Simulator&&) noexcept;
  ~Simulator();

  std::int64_t size() const;
  double fps() const;
  std::vector<std::string> bodies() const;
  std::vector<Status> statuses() const;
  /// A copy of the latest frame of one of the job's fields, with a row for each character.
  Array field(const std::string& name) const;

  void step(int frames = 1);
  /// Restarts characters, each as the next episode of its clip.
  void reset(Characters characters = {});

  // What these set holds until it is set again.

  /// Each body's rotation in its parent's frame, as [character][body][w x y z], and optionally its
  /// angular velocity there. With no rotations the motors follow the clip again.
  void set_motor_targets(std::span<const float> rotations,
                         std::span<const float> angular_velocities = {},
                         Characters characters = {});
  /// [character][body][3] in N·m and the parent's axes, in place of targets.
  void set_motor_torques(std::span<const float> torques, Characters characters = {});
  /// Forces and torques from outside, each [character][body][3] in the world's axes, or empty.
  void set_forces(std::span<const float> forces, std::span<const float> torques = {},
                  Characters characters = {});

  Snapshot save(Characters characters = {}) const;
  /// A snapshot of one character may be given to many.
  void restore(const Snapshot& snapshot, Characters characters = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tumble::api
