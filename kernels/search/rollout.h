// Steps a character from a checkpoint, under a plan in each lane.
#pragma once

#include "kernels/physics/schedule.h"
#include "kernels/physics/step.h"
#include "kernels/search/errors.h"

namespace tumble::kernel {

template <class R>
class Rollout {
 public:
  /// Lane i takes the plan of column `column` + i.
  TUMBLE_INLINE Rollout(const Workspace& work, int column, R* tile)
      : work_(work),
        batch_(work.search.batch),
        column_(column),
        tile_(tile),
        c_(view_tile(*batch_.rig, tile)) {}

  TUMBLE_INLINE void begin() const {
    const TileSize size = tile_size(*batch_.rig);
    const float* record = batch_.records + std::int64_t{work_.task.episode} * size.record;
    for (int i = 0; i < size.kept; ++i) {
      tile_[i] = R(i < size.record ? record[i] : 0);
    }
    begin_motion(c_);
    place_clip(0);
    for (int b = 0; b < c_.rig->bodies; ++b) {
      c_.action[b] = c_.joint_target[b];
    }
    save(0);
    for (int i = 0; i < work_.sizes.plan; ++i) {
      work_.plan()[i] = 0;
    }
  }

  /// A trial looks ahead and is judged. It meets no event, so it cannot foresee one. Otherwise this
  /// is the episode itself, for the task's frames.
  TUMBLE_INLINE void run(bool is_trial) const {
    const SearchTask& task = work_.task;
    const int per_knot = work_.search.settings.frames_per_knot;
    StepSettings settings = batch_.settings;
    settings.features.loads = is_trial;
    settings.features.pushes = settings.features.pushes && !is_trial;
    load();
    ErrorWriter<R> errors(c_, work_, column_);
    int stretches_done = task.stretches_done;
    int beats = 0;
    int beat_start = 0;
    const int frames = is_trial ? task.knots * per_knot : task.frames;
    for (int frame = 1; frame <= frames; ++frame) {
      const std::int64_t end = std::int64_t{task.frame + frame} * settings.steps_per_frame;
      const bool is_knot = frame % per_knot == 0 || frame == frames;
      if (is_knot) {
        place_clip(end);
      } else {
        read_clip(end);
      }
      choose_actions(frame);
      for (int left = settings.steps_per_frame - 1; left >= 0; --left) {
        if (!is_trial) {
          make_changes(end - 1 - left, stretches_done);
        }
        aim_motors(c_, left, Clock<R>(settings.step_rate));
        step<Drive::kPowered>(c_, settings);
      }
      for (; (beats + 1) * per_knot <= frame * kBeats; ++beats, beat_start = frame) {
        // The first two have nothing to be compared with.
        errors.add_beat(frame - beat_start, is_trial, task.frame > 0 || beats >= 2);
      }
      if (!is_trial) {
        store_actions(task.frame + frame - 1);
      } else if (is_knot) {
        errors.add_knot(frame / per_knot);
      }
    }
    errors.store_figures();
    if (!is_trial) {
      save(1);
    }
  }

 private:
  TUMBLE_INLINE void load() const {
    const float* kept = work_.checkpoint();
    for (int i = 0; i < work_.sizes.checkpoint - work_.sizes.plan; ++i) {
      tile_[i] = R(kept[i]);
    }
  }

  TUMBLE_INLINE void save(int slot) const {
    for (int b = 0; b < c_.rig->bodies; ++b) {
      c_.body_tally[b].motor = Vec3<R>::zero();
    }
    float* kept = work_.checkpoint(slot);
    for (int i = 0; i < work_.sizes.checkpoint - work_.sizes.plan; ++i) {
      kept[i] = get_lane(tile_[i], 0);
    }
  }

  /// Only the first lane is kept, so only it needs them.
  TUMBLE_INLINE void make_changes(std::int64_t step, int& done) const {
    follow_schedule(batch_, work_.episode(), step, done, tile_, 0);
  }

  TUMBLE_INLINE void read_clip(std::int64_t steps) const {
    ReferencePlace<R> place{};
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      place.set(lane, batch_.references, work_.episode().reference, c_.rig->bodies, steps);
    }
    advance_joint_targets(c_, place, Clock<R>(batch_.settings.step_rate));
  }

  /// With the bodies' targets, and their velocities.
  TUMBLE_INLINE void place_clip(std::int64_t steps) const {
    for (int back = 1; back >= 0; --back) {
      read_clip(steps - back);
    }
    place_targets(c_, Clock<R>(batch_.settings.step_rate));
  }

  /// For the end of a frame, counted from 1: the clip's pose, turned by the plan's offsets.
  TUMBLE_STAGE void choose_actions(int frame) const {
    const int per_knot = work_.search.settings.frames_per_knot;
    const int knot = (frame - 1) / per_knot;
    const R along(static_cast<float>(frame - knot * per_knot) / static_cast<float>(per_knot));
    const R fps(batch_.settings.step_rate / static_cast<float>(batch_.settings.steps_per_frame));
    for (int b = 0; b < c_.rig->bodies; ++b) {
      const Vec3<R> from = work_.offset<R>(knot, b, column_);
      const Vec3<R> offset = madd(work_.offset<R>(knot + 1, b, column_) - from, along, from);
      const Quat<R> quat = c_.joint_target[b].quat * normalized(Quat<R>{R(2), offset});
      c_.action[b] = {quat, rotation_vector(quat * conjugate(c_.action[b].quat)) * fps};
    }
  }

  TUMBLE_INLINE void store_actions(int frame) const {
    float* to =
        work_.search.actions + (work_.episode().first_row + frame) * action_width(c_.rig->bodies);
    for (int b = 0; b < c_.rig->bodies; ++b) {
      const JointTarget<R>& action = c_.action[b];
      const auto put = [&](const R& w, const Vec3<R>& v) {
        *to++ = get_lane(w, 0);
        *to++ = get_lane(v.x, 0);
        *to++ = get_lane(v.y, 0);
        *to++ = get_lane(v.z, 0);
      };
      put(action.quat.w, action.quat.v);
      put(R(0), action.spin);
    }
  }

  const Workspace& work_;
  const Batch& batch_;
  int column_;
  R* tile_;
  Character<R> c_;
};

}  // namespace tumble::kernel
