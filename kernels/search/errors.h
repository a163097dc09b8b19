// What a rollout is judged by. Its cost is the sum of the squares of these errors.
#pragma once

#include "kernels/physics/judge.h"
#include "kernels/search/workspace.h"

namespace tumble::kernel {

/// A person's radius of gyration about the pelvis, in m. Lengths are scaled to it.
inline constexpr float kHumanGyration = 0.36F;

// Errors are in metres, seconds, radians and body weights. Those of the whole character:
inline constexpr float kDriftWeight = 10;  // of its centre of mass over the floor
inline constexpr float kMostDrift = 0.3F;
inline constexpr float kCentreVelocityWeight = 1.5F;
inline constexpr float kLastKnotWeight = 1.5F;  // it stands for all that comes after
// Those of each body, about the centre of mass. A foot is any end of a limb that bears weight.
inline constexpr float kPlaceWeight = 8;
inline constexpr float kFootPlaceWeight = 16;
inline constexpr float kTurnWeight = 1.5F;
inline constexpr float kFirmTurnWeight = 3;  // of a foot, or the trunk
inline constexpr float kVelocityWeight = 1.5F;
// Those that the smoothness setting scales.
inline constexpr float kMotorWeight = 0.3F;
inline constexpr float kStrainWeight = 60;  // on limits, and across hinges
inline constexpr float kSelfContactWeight = 8;
inline constexpr float kOffsetWeight = 0.7F;
inline constexpr float kOffsetChangeWeight = 2;
inline constexpr float kLoadKinkWeight = 0.55F;  // the second difference of the floor's push
inline constexpr float kScuffWeight = 1;         // its push on a body that is faster than
inline constexpr float kSweepingSpeed = 1.4F;
inline constexpr float kOverloadWeight = 1;  // its whole push, beyond
inline constexpr float kEasyLoad = 1.25F;

template <class R>
struct CentreMiss {
  Vec3<R> pos, vel;
};

template <class R>
TUMBLE_STAGE CentreMiss<R> centre_miss(const Character<R>& c) {
  CentreMiss<R> sum{Vec3<R>::zero(), Vec3<R>::zero()};
  const R over_mass = R(1) / c.world->mass;
  for (int b = 0; b < c.rig->bodies; ++b) {
    const BodyState<R>& body = c.body[b];
    const R share = c.body_model[b].mass * over_mass;
    sum.pos = madd(body.pos - c.target[b].com_pos + body.com, share, sum.pos);
    sum.vel = madd(add_cross(body.vel, body.spin, body.com) - c.target[b].com_vel, share, sum.vel);
  }
  return sum;
}

template <class R>
class ErrorWriter {
 public:
  /// The targets must be those of the character's present state.
  TUMBLE_INLINE ErrorWriter(const Character<R>& c, const Workspace& work, int column)
      : c_(c),
        work_(work),
        column_(column),
        next_(work.errors.at(0, column)),
        cost_(0),
        per_metre_(sqrt(c.world->mass / c.world->inertia) * kHumanGyration) {
    // A character that has been shoved far is drawn back a little at a time.
    const Vec3<R> miss = centre_miss(c).pos;
    const Vec3<R> drift{miss.x, miss.y, R(0)};
    forgiven_ = drift - limit_length(drift, R(kMostDrift) / per_metre_);
  }

  TUMBLE_STAGE void add_knot(int knot) {
    const R stress(knot == work_.task.knots ? kLastKnotWeight : 1.0F);
    const CentreMiss<R> centre = centre_miss(c_);
    const Vec3<R> drift{centre.pos.x, centre.pos.y, R(0)};
    const R length_weight = stress * per_metre_;
    put((drift.x - forgiven_.x) * length_weight * kDriftWeight);
    put((drift.y - forgiven_.y) * length_weight * kDriftWeight);
    put(centre.vel * (length_weight * kCentreVelocityWeight));
    const R each(1 / ::sqrtf(static_cast<float>(c_.rig->bodies)));
    for (int b = 0; b < c_.rig->bodies; ++b) {
      add_pose(b, drift, centre.vel, stress * each);
      add_effort(knot, b, each * work_.search.settings.smoothness);
    }
  }

  /// How sharply the floor's push on each body has changed, over a beat of so many frames. A trial
  /// is judged on it if `counts`.
  TUMBLE_STAGE void add_beat(int frames, bool is_trial, bool counts) {
    const R per_force = R(1.0F / static_cast<float>(frames > 0 ? frames : 1)) /
                        summed_weight(c_, work_.search.batch.settings);
    const float weight = counts && frames > 0 ? work_.search.settings.smoothness : 0;
    R whole(0);
    for (int b = c_.rig->bodies - 1; b >= 0; --b) {
      const R own = c_.body_tally[b].ground.force.z * per_force;
      c_.body_tally[b].ground.force.z = R(0);
      whole = whole + own;
      const R load = b == 0 ? whole : own;
      LoadHistory<R>& history = c_.load_history[b];
      const R change = load - history.last;
      if (is_trial) {
        const R sweeping =
            clamp<R>(madd(length(c_.body[b].vel), per_metre_, R(-kSweepingSpeed)), R(0), R(1));
        const R kink = (change - (history.last - history.before)) * kLoadKinkWeight;
        put(madd(own * sweeping, R(kScuffWeight), kink) * weight);
      }
      if (frames > 0) {
        history = {load, history.last};
      }
    }
    if (is_trial) {
      put(clamp<R>(whole - kEasyLoad, R(0), R(1)) * (weight * kOverloadWeight));
    }
  }

  /// At the end.
  TUMBLE_STAGE void store_figures() const {
    const Vec3<R> miss = centre_miss(c_).pos;
    R pose_error(0);
    R error(0);
    for (int b = 0; b < c_.rig->bodies; ++b) {
      const Vec3<R> own = c_.body[b].pos - c_.target[b].pos;
      pose_error = pose_error + length(own - Vec3<R>{miss.x, miss.y, R(0)});
      error = error + length(own);
    }
    const R bodies(static_cast<float>(c_.rig->bodies));
    store_lanes(cost_, work_.figures.at(Workspace::kCost, column_));
    store_lanes<R>(min(pose_error * per_metre_ / bodies, R(kMostError)),
                   work_.figures.at(Workspace::kPoseError, column_));
    store_lanes<R>(min(error / bodies, R(kMostError)),
                   work_.figures.at(Workspace::kError, column_));
  }

 private:
  static constexpr float kMostError = 1000;

  TUMBLE_INLINE void add_pose(int b, const Vec3<R>& drift, const Vec3<R>& drift_vel,
                              const R& weight) {
    const BodyState<R>& body = c_.body[b];
    const BodyTarget<R>& target = c_.target[b];
    const bool is_foot = c_.rig->is_end[b] && (work_.task.bearing >> b & 1) != 0;
    const R length_weight = weight * per_metre_;
    put((body.pos - target.pos - drift) *
        (length_weight * (is_foot ? kFootPlaceWeight : kPlaceWeight)));
    put(rotation_vector(body.quat * conjugate(target.quat)) *
        (weight * (is_foot || c_.rig->is_trunk[b] ? kFirmTurnWeight : kTurnWeight)));
    put((body.vel - target.vel - drift_vel) * (length_weight * kVelocityWeight));
  }

  /// It clears the sums that it reads.
  TUMBLE_INLINE void add_effort(int knot, int b, const R& weight) {
    const R per_torque = weight * per_metre_ / summed_weight(c_, work_.search.batch.settings) *
                         (1.0F / static_cast<float>(work_.search.settings.frames_per_knot));
    put(c_.body_tally[b].motor * (per_torque * kMotorWeight));
    put(c_.extra_tally[b].passive * (per_torque * kStrainWeight));
    c_.body_tally[b].motor = Vec3<R>::zero();
    put(c_.extra_tally[b].self.force * (per_torque / per_metre_ * kSelfContactWeight));
    c_.extra_tally[b].passive = Vec3<R>::zero();
    c_.extra_tally[b].self = Wrench<R>::zero();
    const Vec3<R> offset = work_.offset<R>(knot, b, column_);
    put(offset * (weight * kOffsetWeight));
    put((offset - work_.offset<R>(knot - 1, b, column_)) * (weight * kOffsetChangeWeight));
  }

  TUMBLE_INLINE void put(const R& error) {
    // This also makes a number of a rollout that has diverged.
    const R bounded = clamp<R>(error, R(-kMostError), R(kMostError));
    cost_ = madd(bounded, bounded, cost_);
    store_lanes(bounded, next_);
    next_ += kBlock;
  }

  TUMBLE_INLINE void put(const Vec3<R>& error) {
    put(error.x);
    put(error.y);
    put(error.z);
  }

  const Character<R>& c_;
  const Workspace& work_;
  int column_;
  float* next_;
  R cost_;
  R per_metre_;
  Vec3<R> forgiven_;
};

}  // namespace tumble::kernel
