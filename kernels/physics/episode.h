// Runs the episodes of one tile, frame by frame. Both launchers call this and nothing else.
#pragma once

#include "kernels/physics/frame.h"
#include "kernels/physics/schedule.h"
#include "kernels/physics/step.h"

namespace tumble::kernel {

/// Lane i runs episode `first` + i. Lanes past the batch's end shadow its last episode and store
/// nothing. A lane whose episode is over goes on stepping unseen, since lanes cannot affect each
/// other.
template <Drive Mode, class R>
class TileRun {
 public:
  TUMBLE_INLINE TileRun(const Batch& batch, int first, R* tile, R* scratch)
      : batch_(batch), first_(first), tile_(tile), c_(view_tile(*batch.rig, tile, scratch)) {}

  TUMBLE_INLINE void begin() const {
    const TileSize size = tile_size(*batch_.rig);
    for (int i = 0; i < size.kept; ++i) {
      tile_[i] = R(0);
    }
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      const float* record = batch_.records + std::int64_t{episode(lane)} * size.record;
      for (int i = 0; i < size.record; ++i) {
        set_lane(tile_[i], lane, record[i]);
      }
      if (is_real(lane)) {
        batch_.results[first_ + lane] = EpisodeResult{};
      }
    }
    begin_motion(c_);
    // Two targets, so that the first step has the velocities of the start to compare with.
    for (int steps = -1; steps <= 0; ++steps) {
      read_reference(steps);
    }
  }

  /// Stores the state that `begin` left, in place.
  TUMBLE_INLINE void store_start() const {
    FrameRows<R> rows{&batch_, {}, {}, {}};
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      rows.row[lane] = is_real(lane) ? row(lane, 0) : -1;
    }
    store_frame(c_, rows);
  }

  /// Runs so many more frames, or until every episode is over.
  TUMBLE_INLINE void run(int frames) const {
    const int steps = batch_.settings.steps_per_frame;
    const Clock<R> clock(batch_.settings.step_rate);
    for (int frame = 0; frame < frames && any_running(); ++frame) {
      take_inputs();
      for (int i = 0; i < steps; ++i) {
        if (batch_.stretches != nullptr) {
          make_changes(i);
        }
        prefetch_rows(i, steps);
        read_reference(i + 1);
        if (batch_.settings.features.actions) {
          aim_motors(c_, steps - 1 - i, clock);
          if (batch_.in_place) {
            aim_idle_motors(c_);
          }
        }
        step<Mode>(c_, batch_.settings);
        if (batch_.rig->sensors > 0) {
          read_sensors(c_, clock);
        }
      }
      end_frame();
    }
  }

 private:
  TUMBLE_INLINE bool is_real(int lane) const { return first_ + lane < batch_.episodes; }

  TUMBLE_INLINE int episode(int lane) const {
    return is_real(lane) ? first_ + lane : batch_.episodes - 1;
  }

  TUMBLE_INLINE int frame_of(int lane) const { return batch_.results[episode(lane)].clock; }

  /// From the episode's start, for a step that counts from the frame's.
  TUMBLE_INLINE std::int64_t step_of(int lane, int step) const {
    return std::int64_t{frame_of(lane)} * batch_.settings.steps_per_frame + step;
  }

  TUMBLE_INLINE std::int64_t row(int lane, int frame) const {
    const EpisodePlan& plan = batch_.plans[episode(lane)];
    return plan.first_row + (frame < plan.frames && !batch_.in_place ? frame : 0);
  }

  TUMBLE_INLINE bool is_running(int lane) const {
    const int e = first_ + lane;
    return is_real(lane) && batch_.results[e].status == Status::kWhole &&
           batch_.results[e].frames < batch_.plans[e].frames;
  }

  TUMBLE_INLINE bool any_running() const {
    bool running = false;
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      running = running || is_running(lane);
    }
    return running;
  }

  /// A frame's rows are in hundreds of cold lines. Each of its steps asks for a share of them.
  TUMBLE_INLINE void prefetch_rows(int step, int steps) const {
    if constexpr (kLanes<R> != 1) {
      for (int lane = step; lane < kLanes<R>; lane += steps) {
        const std::int64_t own = row(lane, frame_of(lane));
        for (int output = 0; output < kOutputCount; ++output) {
          if (const float* all = batch_.outputs[output]) {
            const int floats = row_shape(*batch_.rig).floats(output);
            R::prefetch(all + own * floats, floats);
          }
        }
      }
    }
  }

  TUMBLE_INLINE void make_changes(int step) const {
    for (int lane = 0; lane < kLanes<R> && is_real(lane); ++lane) {
      follow_schedule(batch_, batch_.plans[first_ + lane], step_of(lane, step),
                      batch_.results[first_ + lane].stretches_done, tile_, lane);
    }
  }

  TUMBLE_INLINE void find_rows(const float* all, const float** rows) const {
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      rows[lane] = all + row(lane, frame_of(lane)) * action_width(batch_.rig->bodies);
    }
  }

  TUMBLE_INLINE void take_inputs() const {
    const float* rows[kLanes<R>];
    if (batch_.settings.features.actions) {
      find_rows(batch_.actions, rows);
      read_actions(c_, rows);
    }
    if (batch_.settings.features.given_forces) {
      find_rows(batch_.forces, rows);
      read_given_forces(c_, rows);
    }
  }

  /// Sets the targets to where the clip is after so many steps of this frame.
  TUMBLE_INLINE void read_reference(int steps) const {
    if (!batch_.settings.features.reference) {
      return;
    }
    ReferencePlace<R> place{};
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      place.set(lane, batch_.references, batch_.plans[episode(lane)].reference, batch_.rig->bodies,
                step_of(lane, steps));
    }
    const Clock<R> clock(batch_.settings.step_rate);
    advance_joint_targets(c_, place, clock);
    place_targets(c_, clock);
  }

  TUMBLE_INLINE void end_frame() const {
    const FrameFigures<R> figures = measure_frame(c_, batch_.settings);
    FrameRows<R> rows{&batch_, {}, {}, {}};
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      const EpisodePlan& plan = batch_.plans[episode(lane)];
      const bool is_good =
          is_running(lane) && judge_frame(figures, lane, plan, batch_.results[first_ + lane]);
      rows.frame[lane] = frame_of(lane);
      rows.row[lane] = is_good ? row(lane, frame_of(lane)) : -1;
      rows.noise_key[lane] = plan.noise_key;
      if (is_real(lane) && frame_of(lane) < INT32_MAX) {
        ++batch_.results[first_ + lane].clock;
      }
    }
    store_frame(c_, rows);
  }

  const Batch& batch_;
  int first_;
  R* tile_;
  Character<R> c_;
};

/// Runs `to` − `from` frames of a tile. If `from` is 0, its episodes first begin.
template <Drive Mode, class R>
TUMBLE_INLINE void run_tile(const Batch& batch, int first, R* tile, int from, int to,
                            R* scratch = nullptr) {
  const TileRun<Mode, R> run(batch, first, tile, scratch);
  if (from == 0) {
    run.begin();
  }
  run.run(to - from);
}

template <Drive Mode>
struct DriveConstant {
  static constexpr Drive kValue = Mode;
};

/// Calls `launch` with the drive as a constant, which chooses the variant of the step.
template <class Launch>
void with_drive(Drive drive, const Launch& launch) {
  switch (drive) {
    case Drive::kUnpowered:
      return launch(DriveConstant<Drive::kUnpowered>{});
    case Drive::kPowered:
      return launch(DriveConstant<Drive::kPowered>{});
    case Drive::kKeyframed:
      return launch(DriveConstant<Drive::kKeyframed>{});
  }
}

}  // namespace tumble::kernel
