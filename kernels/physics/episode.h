// Runs the episodes of one tile, frame by frame. Both launchers call this and nothing else.
#pragma once

#include "kernels/physics/frame.h"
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
    for (int row = 0; row < kReferenceLead; ++row) {
      read_reference(row);
    }
  }

  /// Runs the frames from `from` up to `to`, or until every episode is over.
  TUMBLE_INLINE void run(int from, int to) const {
    const int steps = batch_.settings.steps_per_frame;
    for (int frame = from; frame < to && any_running(); ++frame) {
      for (int i = 0; i < steps; ++i) {
        read_reference(std::int64_t{frame} * steps + i + kReferenceLead);
        step<Mode>(c_, batch_.settings);
      }
      end_frame();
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

  TUMBLE_INLINE void read_reference(std::int64_t row) const {
    if constexpr (Mode != Drive::kUnpowered) {
      ReferenceRows<R> rows{};
      for (int lane = 0; lane < kLanes<R>; ++lane) {
        const EpisodePlan& plan = batch_.plans[episode(lane)];
        const std::int64_t last =
            std::int64_t{plan.frames} * batch_.settings.steps_per_frame + kReferenceLead - 1;
        rows.row[lane] = batch_.references + plan.reference +
                         (row < last ? row : last) * reference_width(batch_.rig->bodies);
      }
      advance_targets(c_, rows, Clock<R>(batch_.settings.step_rate));
    }
  }

  TUMBLE_INLINE void end_frame() const {
    const FrameFigures<R> figures = measure_frame(c_, batch_.settings);
    FrameRows<R> rows{};
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      rows.row[lane] = -1;
      if (!is_running(lane)) {
        continue;
      }
      EpisodeResult& result = batch_.results[first_ + lane];
      if (!(get_lane(figures.speed, lane) < kDivergedSpeed)) {
        result.status = Status::kDiverged;
      } else if (get_lane(figures.error, lane) > kLostDistance) {
        result.status = Status::kLost;
      } else {
        rows.row[lane] = batch_.plans[first_ + lane].first_row + result.frames++;
        result.error += get_lane(figures.error, lane);
        result.assist_lift += get_lane(figures.assist_lift, lane);
        result.assist_force += get_lane(figures.assist_force, lane);
      }
    }
    store_frame(c_, batch_, rows);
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
