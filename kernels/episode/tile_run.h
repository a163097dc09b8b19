// Runs the episodes of one tile, frame by frame. Every launcher calls this and nothing else.
#pragma once

#include "kernels/episode/events.h"
#include "kernels/episode/feedback.h"
#include "kernels/episode/frame.h"
#include "kernels/episode/gears.h"
#include "kernels/episode/lockstep.h"
#include "kernels/episode/reference.h"
#include "kernels/physics/step.h"

namespace tumble::kernel {

/// A lane whose episode is over keeps stepping and stores nothing. Lanes cannot affect each other.
template <class R, Variant V = Variant::kGeneral>
class TileRun {
 public:
  /// `episodes` has an episode's number for each lane. A lane whose number is past the batch's end
  /// shadows the first lane that has an episode, or else the batch's last episode, and stores
  /// nothing.
  TUMBLE_INLINE TileRun(const Batch& batch, const RigSize& count, const int* episodes,
                        const TileMemory<R>& memory)
      : batch_(batch), tile_(memory.tile), c_(view_tile(*batch.rig, count, memory)) {
    int shadowed = batch.episodes - 1;
    for (int lane = kLanes<R> - 1; lane >= 0; --lane) {
      is_real_[lane] = episodes[lane] < batch.episodes;
      shadowed = is_real_[lane] ? episodes[lane] : shadowed;
    }
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      episode_[lane] = is_real_[lane] ? episodes[lane] : shadowed;
    }
  }

  /// Puts each lane's episode at its start.
  TUMBLE_INLINE void begin() const {
    const TileSize size = tile_size(c_.count);
    Team<R>::each(size.kept, [&](int i) {
      float numbers[kLanes<R>] = {};
      for (int lane = 0; lane < kLanes<R> && i < size.record; ++lane) {
        numbers[lane] = batch_.records[std::int64_t{episode_[lane]} * size.record + i];
      }
      tile_[i] = load_lanes<R>(numbers);
    });
    each_real_lane([&](int lane) { result(lane) = EpisodeResult{}; });
    fetch_bodies(c_);
    begin_motion(c_);
    begin_frames(c_);
    // Two targets, so that the first step has the velocities of the start to compare with.
    ReferenceCursor<R> cursor{};
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      cursor.set(lane, spec(lane).reference, 0);
    }
    cursor.references = batch_.references;
    for (int steps = -1; steps <= 0; ++steps) {
      read_reference(cursor, steps);
    }
    if (c_.count.controls > 0) {
      const int frames[kLanes<R>] = {};
      begin_policy(afresh(c_), policy_place(frames));
    }
    put_back_bodies(c_);
  }

  /// Stores the state that `begin` left, in place.
  TUMBLE_INLINE void store_start() const {
    FrameRows<R> rows{&batch_, frame_dims(c_.count), {}, {}, {}};
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      rows.row[lane] = is_real_[lane] ? row(lane, 0) : -1;
    }
    store_frame(c_, rows);
  }

  /// Runs `frames` more frames, or until every episode is over.
  TUMBLE_INLINE void run(int frames) const {
    fetch_bodies(c_);
    for (int frame = 0; frame < frames && any_running(); ++frame) {
      run_frame();
    }
    put_back_bodies(c_);
  }

 private:
  TUMBLE_INLINE const EpisodeSpec& spec(int lane) const { return batch_.specs[episode_[lane]]; }
  TUMBLE_INLINE EpisodeResult& result(int lane) const { return batch_.results[episode_[lane]]; }

  TUMBLE_INLINE std::int64_t row(int lane, int frame) const {
    return batch_.in_place ? episode_[lane]
                           : spec(lane).first_row + (frame < spec(lane).frames ? frame : 0);
  }

  TUMBLE_INLINE bool is_running(int lane) const {
    return is_real_[lane] && is_under_way(spec(lane), result(lane));
  }

  TUMBLE_INLINE bool any_running() const {
    bool running = false;
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      running = running || is_running(lane);
    }
    if constexpr (kLanes<R> == 1) {
      return Team<R>::any_of(running);
    } else {
      return running;
    }
  }

  template <class Work>
  TUMBLE_INLINE void each_real_lane(const Work& work) const {
    Team<R>::once([&] {
      for (int lane = 0; lane < kLanes<R>; ++lane) {
        if (is_real_[lane]) {
          work(lane);
        }
      }
    });
  }

  TUMBLE_INLINE void run_frame() const {
    const int all_steps = batch_.settings.steps_per_frame;
    FrameRows<R> rows{&batch_, frame_dims(c_.count), {}, {}, {}};
    ReferenceCursor<R> cursor;
    cursor.references = batch_.references;
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      rows.frame[lane] = result(lane).clock;
      rows.row[lane] = is_running(lane) ? row(lane, rows.frame[lane]) : -1;
      cursor.set(lane, spec(lane).reference, std::int64_t{rows.frame[lane]} * all_steps);
    }
    take_inputs(rows.frame);
    settle_sleepers();
    const FrameGears<R> gears = choose_steps();
    const Clock<R> clock(batch_.settings.step_rate,
                         max(gears.steps, R(1)) / R(static_cast<float>(all_steps)));
    const StepSettings settings = gears.needed_settings(batch_.settings);
    // The clip does not drive a limp character, so the targets are read only if they are output.
    const bool shows_clip = batch_.in_place || rows.wants_any(kMotorTarget, kBlendQuat);
    const Lockstep<R> lockstep(c_, gears);
    for (int i = 0; lockstep.needs_step(i); ++i) {
      if (i == 0) {
        begin_sums(afresh(c_), settings.features, gears.steps, gears.is_limp);
      }
      if (batch_.intervals != nullptr) {
        each_real_lane([&](int lane) {
          follow_schedule(batch_, spec(lane), std::int64_t{rows.frame[lane]} * all_steps + i,
                          result(lane).intervals_done, tile_, lane);
        });
      }
      rows.prefetch(i, static_cast<int>(get_lane(max(gears.steps, R(1)), 0)));
      // A target's velocity comes from the step before.
      if (gears.any_driven && (!settings.features.clip_at_frames || i + 2 >= all_steps)) {
        read_reference(cursor, i + 1);
      }
      if (settings.features.actions) {
        aim_motors(c_, all_steps - 1 - i, clock);
        if (batch_.in_place && !settings.features.clip_at_frames) {
          aim_idle_motors(c_);
        }
      }
      if (settings.features.reflexes) {
        apply_reflexes(afresh(c_), settings.features.actions, clock);
      }
      step<V>(c_, settings, clock);
      if (c_.count.sensors > 0) {
        read_sensors(afresh(c_), clock);
      }
    }
    TUMBLE_ROLLED
    for (int i = all_steps - 1; gears.any_limp && shows_clip && i <= all_steps; ++i) {
      read_reference(cursor, i);
    }
    end_frame(rows);
  }

  template <class Number>
  TUMBLE_INLINE R of_lanes(const Number& number) const {
    float numbers[kLanes<R>];
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      numbers[lane] = static_cast<float>(number(lane));
    }
    return load_lanes<R>(numbers);
  }

  TUMBLE_INLINE void settle_sleepers() const {
    const R settles = of_lanes([&](int lane) {
      const GearState& gear_state = result(lane).gear_state;
      return is_running(lane) && gear_state.gear == kAsleep &&
             gear_state.still_frames < kSettlingFrames;
    });
    if (Team<R>::any_of(settles > R(0))) {
      come_to_rest(afresh(c_), settles > R(0), batch_.settings.fps());
    }
  }

  TUMBLE_INLINE FrameGears<R> choose_steps() const {
    const R runs = of_lanes([&](int lane) { return is_running(lane); });
    const R steps = of_lanes([&](int lane) {
      return steps_in_gear(result(lane).gear_state.gear, batch_.settings.steps_per_frame);
    });
    const R is_limp = min(of_lanes([&](int lane) { return result(lane).gear_state.gear; }), R(1));
    return {steps, runs, is_limp, Team<R>::any_of(runs > is_limp),
            Team<R>::any_of(runs * is_limp > R(0))};
  }

  TUMBLE_INLINE PolicyPlace<R> policy_place(const int* frames) const {
    PolicyPlace<R> place(c_.count, batch_.settings);
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      place.set(lane, batch_, spec(lane), frames[lane]);
    }
    return place;
  }

  TUMBLE_INLINE void follow_policy(const int* frames) const {
    const PolicyPlace<R> place = policy_place(frames);
    const R distance = update_controls(afresh(c_), place);
    act_on_controls(afresh(c_), place, R(batch_.settings.fps()),
                    [](int /*b*/) { return Vec3<R>::zero(); });
    each_real_lane([&](int lane) {
      if (is_running(lane) && get_lane(distance, lane) > kStrayDistance) {
        result(lane).status = Status::kLost;
      }
    });
  }

  TUMBLE_INLINE void take_inputs(const int* frames) const {
    const float* rows[kLanes<R>];
    const auto find_rows = [&](const float* all) {
      for (int lane = 0; lane < kLanes<R>; ++lane) {
        rows[lane] = all + row(lane, frames[lane]) * action_width(c_.count.bodies);
      }
    };
    if (c_.count.controls > 0) {
      follow_policy(frames);
    } else if (batch_.settings.features.actions) {
      find_rows(batch_.actions);
      read_actions(c_, rows);
      if (batch_.settings.features.torques) {
        read_given_torques(afresh(c_), rows);
      }
    }
    if (batch_.settings.features.given_forces) {
      find_rows(batch_.forces);
      read_given_forces(c_, rows);
    }
    if (const Features& uses = batch_.settings.features; uses.given_forces || uses.torques) {
      const R given = measure_given(afresh(c_), uses);
      each_real_lane([&](int lane) {
        if (get_lane(given, lane) > 0) {
          result(lane).gear_state = {};
        }
      });
    }
  }

  /// Sets the targets to the clip's pose at `steps` after the cursor.
  TUMBLE_INLINE void read_reference(const ReferenceCursor<R>& cursor, int steps) const {
    const StepSettings& settings = batch_.settings;
    if (settings.features.reference) {
      const Clock<R> clock(settings.step_rate);
      advance_joint_targets(c_, ReferencePlace<R>(cursor, steps, c_.count.bodies), clock);
      place_targets(c_, settings.features.feed_forward, clock);
    }
  }

  TUMBLE_INLINE void end_frame(FrameRows<R>& rows) const {
    FrameMeasures<R> measures = measure_frame(afresh(c_), batch_.settings);
    if (batch_.settings.features.reflexes) {
      raise_alarm(afresh(c_), measures);
    }
    each_real_lane([&](int lane) {
      if (is_running(lane)) {
        judge_frame(measures, lane, spec(lane), result(lane));
        count_saved_steps(batch_.settings, result(lane));
      }
      result(lane).clock += result(lane).clock < INT32_MAX ? 1 : 0;
    });
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      rows.row[lane] = result(lane).status == Status::kWhole ? rows.row[lane] : -1;
      rows.noise_key[lane] = spec(lane).noise_key;
    }
    store_frame(afresh(c_), rows);
    if (batch_.settings.drive != Drive::kKeyframed) {
      shift_gears();
    }
  }

  TUMBLE_INLINE void shift_gears() const {
    const Activity<R> activity = measure_activity(afresh(c_), batch_.settings.features);
    each_real_lane([&](int lane) {
      if (is_running(lane)) {
        shift_gear(activity, lane, is_event_due(batch_, spec(lane), result(lane)), batch_.settings,
                   result(lane).gear_state);
      }
    });
  }

  const Batch& batch_;
  int episode_[kLanes<R>];
  bool is_real_[kLanes<R>];
  R* tile_;
  Character<R> c_;
};

}  // namespace tumble::kernel
