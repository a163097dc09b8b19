// Steps a tile of the crowd: the characters whose motion is used to learn a policy and to check it.
#pragma once

#include "kernels/episode/feedback.h"
#include "kernels/math/random.h"
#include "kernels/physics/step.h"
#include "kernels/search/learning.h"

namespace tumble::kernel {

/// A diverged body's numbers are cut to this, so that the sums stay finite.
inline constexpr float kMaxSampled = 10;

template <class R>
class CrowdTile {
 public:
  /// The tile holds the crowd's bodies from `first` on. `line` has room for a sample.
  TUMBLE_INLINE CrowdTile(const CrowdRun& run, int first, R* tile, R* line)
      : run_(run),
        first_(first),
        line_(line),
        c_(view_tile(*run.batch.rig, tile)),
        policy_(c_.count, run.batch.settings.frames_per_period),
        sample_(c_.count, policy_) {}

  TUMBLE_INLINE void run() const {
    const StepSettings& settings = run_.batch.settings;
    const R fps(settings.fps());
    for (int i = 0; i < sample_.width; ++i) {
      line_[i] = R(0);
    }
    for (int period = 0; period < run_.periods; ++period) {
      const int frame = period * settings.frames_per_period;
      const PolicyPlace<R> start = place(frame);
      const R distance = min(plan_distance(c_, start), R(kMaxSampled));
      store_lanes(distance, run_.distances + std::int64_t{period} * run_.batch.episodes + first_);
      pull_toward_plan(start, distance);
      measure_inputs(c_, start);
      choose_controls(c_, start);
      if (run_.samples != nullptr) {
        begin_sample(start, period);
      }
      for (int i = 0; i < settings.frames_per_period; ++i) {
        act_on_controls(c_, place(frame + i), fps, [](int /*b*/) { return Vec3<R>::zero(); });
        for (int left = settings.steps_per_frame - 1; left >= 0; --left) {
          aim_motors(c_, left, Clock<R>(settings.step_rate));
          step(c_, settings);
        }
      }
      if (run_.samples != nullptr) {
        end_sample(place(frame + settings.frames_per_period), period);
      }
    }
  }

 private:
  TUMBLE_INLINE PolicyPlace<R> place(int frame) const {
    PolicyPlace<R> place(c_.count, run_.batch.settings);
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      place.set(lane, run_.batch, EpisodeSpec{}, frame);
    }
    return place;
  }

  /// Scales down the deviation of a character that is far from the plan, which keeps planted feet
  /// planted to first order. The bodies are placed anew in every lane, so that a lane's bits do not
  /// depend on its neighbours.
  TUMBLE_STAGE void pull_toward_plan(const PolicyPlace<R>& place, const R& distance) const {
    const Mask<R> is_far = distance > R(run_.radius);
    const R cut = select(is_far, R(1) - R(run_.return_radius) / max(distance, R(kTiny)), R(0));
    const Quat<R>& heading = c_.world->heading;
    measure_inputs(c_, place);
    const auto part = [&](const R* off, const R& scale) {
      return rotate(heading, Vec3<R>{off[0], off[1], off[2]}) * (cut / scale);
    };
    c_.body[0].pos -= part(c_.gain_input, c_.feedback->scale);
    c_.body[0].vel -= part(c_.gain_input + 3, c_.feedback->scale * kLinearTime);
    each_body(c_, [&](int b) {
      BodyState<R>& body = c_.body[b];
      const R* off = c_.gain_input + first_coordinate(*c_.rig, b);
      if (!has_axis(c_.link(b).joint)) {
        body.quat = blended(body.quat, heading * place.planned(b, 2), cut);
        body.angular_velocity -= part(off + 3, R(kAngularTime));
      } else if (controls_of(c_, b) > 0) {
        body.angle = nmadd(off[0], cut, body.angle);
        body.rate = nmadd(off[1], cut * (1 / kAngularTime), body.rate);
      }
      c_.joint_memory[b].clearance = select(is_far, R(0), c_.joint_memory[b].clearance);
    });
    for (int k = 0; k < c_.count.controls; ++k) {
      ControlState<R>& control = c_.control[k];
      control.next = nmadd(control.next, cut, control.next);
      control.offset = nmadd(control.offset, cut, control.offset);
    }
    place_bodies(c_);
    measure_invariants(c_);
  }

  /// The deviation of the bodies' mean place and velocity, by mass.
  TUMBLE_STAGE BodyDeviation<R> centre_deviation(const PolicyPlace<R>& place) const {
    return sum<R, BodyDeviation<R>>(c_.count.bodies, [&](int b) {
      const BodyDeviation<R> off = body_deviation(c_, place, b);
      const Vec3<R> rotational_vel = cross(c_.body[b].angular_velocity, c_.body[b].com);
      const Vec3<R> planned_rotational_vel =
          cross(place.planned(b, 3).v, rotate(place.planned(b, 2), c_.body_model[b].com));
      const Vec3<R> vel =
          madd(rotate(conjugate(c_.world->heading), rotational_vel) - planned_rotational_vel,
               c_.feedback->scale, off.vel);
      return BodyDeviation<R>{off.pos * off.mass_share, vel * off.mass_share, off.mass_share};
    });
  }

  /// Also adds the noise to the controls.
  TUMBLE_STAGE void begin_sample(const PolicyPlace<R>& place, int period) const {
    for (int i = 0; i < policy_.inputs; ++i) {
      line_[i] = c_.gain_input[i];
    }
    for (int k = 0; k < c_.count.controls; k += 4) {
      float noise[4][kLanes<R>];
      for (int lane = 0; lane < kLanes<R>; ++lane) {
        const RandomBits bits = random_bits(run_.batch.specs[first_ + lane].noise_key, run_.draw,
                                            std::int64_t{period} * c_.count.controls + k);
        for (int i = 0; i < 4; ++i) {
          noise[i][lane] = triangular(bits.v[i]);
        }
      }
      for (int i = 0; i < 4 && k + i < c_.count.controls; ++i) {
        R& next = c_.control[k + i].next;
        next = madd(load_lanes<R>(noise[i]), R(run_.noise), next);
        line_[sample_.controls + k + i] = next;
      }
    }
    put_three(centre_deviation(place).vel, line_ + sample_.errors + 6);
  }

  TUMBLE_STAGE void end_sample(const PolicyPlace<R>& place, int period) const {
    measure_inputs(c_, place);
    for (int i = 0; i < policy_.coordinates; ++i) {
      line_[sample_.causes + i] = c_.gain_input[i] - line_[i];
    }
    R* errors = line_ + sample_.errors;
    const BodyDeviation<R> centre = centre_deviation(place);
    put_three(centre.pos, errors);
    put_three(centre.vel, errors + 3);
    put_three(centre.vel - Vec3<R>{errors[6], errors[7], errors[8]}, errors + 6);
    each_body(c_, [&](int b) {
      put_three(body_deviation(c_, place, b).pos - Vec3<R>{centre.pos.x, centre.pos.y, R(0)},
                errors + SampleLayout::kCentreErrors + 3 * b);
    });
    std::int64_t rows[kLanes<R>];
    for (int lane = 0; lane < kLanes<R>; ++lane) {
      rows[lane] = std::int64_t{period} * run_.batch.episodes + first_ + lane;
    }
    const auto cut = [&](int i) { return clamp<R>(line_[i], R(-kMaxSampled), R(kMaxSampled)); };
    for (int i = 0; i < sample_.width; i += 4) {
      store_fours(Quat<R>{cut(i), {cut(i + 1), cut(i + 2), cut(i + 3)}}, run_.samples + i, rows,
                  sample_.width);
    }
  }

  const CrowdRun& run_;
  int first_;
  R* line_;
  Character<R> c_;
  PolicyLayout policy_;
  SampleLayout sample_;
};

}  // namespace tumble::kernel
