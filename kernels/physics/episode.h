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
  TUMBLE_INLINE TileRun(const Batch& batch, int first, R* tile)
      : batch_(batch), first_(first), tile_(tile), c_(view_tile(*batch.rig, tile)) {}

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

  /// Runs the frames from `from` up to `to`, or until every episode is over.
  TUMBLE_INLINE void run(int from, int to) const {
    const int steps = batch_.settings.steps_per_frame;
    const Clock<R> clock(batch_.settings.step_rate);
    for (int frame = from; frame < to && any_running(); ++frame) {
      const bool acts = batch_.settings.features.actions;
      if (acts) {
        take_actions(frame);
      }
      for (int i = 0; i < steps; ++i) {
        const std::int64_t done = std::int64_t{frame} * steps + i;
        if (batch_.stretches != nullptr) {
          make_changes(done);
        }
        read_reference(done + 1);
        if (acts) {
          aim_motors(c_, steps - 1 - i, clock);
        }
        step<Mode>(c_, batch_.settings);
        if (batch_.rig->sensors > 0) {
          read_sensors(c_, clock);
        }
      }
      end_frame(frame);
    }
  }

 private:
  TUMBLE_INLINE bool is_real(int lane) const { return first_ + lane < batch_.episodes; }

  TUMBLE_INLINE int episode(int lane) const {
    return is_real(lane) ? first_ + lane : batch_.episodes - 1;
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

  TUMBLE_INLINE void make_changes(std::int64_t step) const {
    for (int lane = 0; lane < kLanes<R> && is_real(lane); ++lane) {
      follow_schedule(batch_, batch_.plans[first_ + lane], step,
                      batch_.results[first_ + lane].stretches_done, tile_, lane);
    }
  }

  TUMBLE_INLINE void take_actions(int frame) const {
    const float* rows[kLanes<R>];
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      const EpisodePlan& plan = batch_.plans[episode(lane)];
      rows[lane] = batch_.actions + (plan.first_row + (frame < plan.frames ? frame : 0)) *
                                        action_width(batch_.rig->bodies);
    }
    read_actions(c_, rows);
  }

  /// Sets the targets to where the clip is after so many steps.
  TUMBLE_INLINE void read_reference(std::int64_t steps) const {
    if (!batch_.settings.features.reference) {
      return;
    }
    ReferencePlace<R> place{};
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      place.set(lane, batch_.references, batch_.plans[episode(lane)].reference, batch_.rig->bodies,
                steps);
    }
    const Clock<R> clock(batch_.settings.step_rate);
    advance_joint_targets(c_, place, clock);
    place_targets(c_, clock);
  }

  TUMBLE_INLINE void end_frame(int frame) const {
    const FrameFigures<R> figures = measure_frame(c_, batch_.settings);
    FrameRows<R> rows{&batch_, frame, {}, {}};
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      const EpisodePlan& plan = batch_.plans[episode(lane)];
      const bool is_good =
          is_running(lane) && judge_frame(figures, lane, plan, batch_.results[first_ + lane]);
      rows.row[lane] = is_good ? plan.first_row + frame : -1;
      rows.noise_key[lane] = plan.noise_key;
    }
    store_frame(c_, rows);
  }

  const Batch& batch_;
  int first_;
  R* tile_;
  Character<R> c_;
};

/// Runs the frames `from` to `to` of a tile. `from` is 0 or where the call before stopped.
template <Drive Mode, class R>
TUMBLE_INLINE void run_tile(const Batch& batch, int first, R* tile, int from, int to) {
  const TileRun<Mode, R> run(batch, first, tile);
  if (from == 0) {
    run.begin();
  }
  run.run(from, to);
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
