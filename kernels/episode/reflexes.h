// Protective reflexes. A reaction time after the alarm, they take over the humanoid's motors. The
// arms reach toward the landing, the legs bend and stay under the body, and the trunk and head curl
// away. Once the descent has stopped, the limbs let go. docs/reference/events.md has the method.
#pragma once

#include "kernels/physics/clock.h"
#include "kernels/physics/team.h"

namespace tumble::kernel {

// The humanoid's bodies, as in host/model/humanoid.h. A limb has three, and the left comes first.
inline constexpr int kChestBody = 2;
inline constexpr int kHeadBody = 3;
inline constexpr int kFirstArmBody = 4;
inline constexpr int kFirstLegBody = 10;

// In s.
inline constexpr float kActivationTime = 0.06F;   // for a muscle to reach its full force
inline constexpr float kFallAnticipation = 0.3F;  // for which the chest's velocity is projected
inline constexpr float kBracingTime = 0.7F;       // before which the limbs do not let go
inline constexpr float kLettingGoTime = 0.5F;

inline constexpr float kVagueLean = 0.15F;     // m, under which a fall has no clear direction
inline constexpr float kStillSinking = 0.5F;   // m/s
inline constexpr float kSlackDamping = 0.15F;  // the share that a limb keeps when it has let go

// The shares of the rig's torque caps that a fall has. They are calibrated so that the head hits
// about as often as people's does.
inline constexpr float kNeckStrength = 0.25F;
inline constexpr float kSpineStrength = 0.25F;
inline constexpr float kArmStrength = 0.43F;

/// How a fall will end.
template <class R>
struct Landing {
  R front, back, left;  // the fall's share toward each side of the chest; `left` is signed
  Vec3<R> down, along;  // in the chest's axes: straight down, and level toward the landing
  Vec3<R> under_hips;   // straight down, in the pelvis's axes
  R left_leads;         // from 1 if the left foot is ahead, to −1 if the right is

  /// A value for a fall straight down, and what each direction adds to it.
  TUMBLE_INLINE R pick(float straight, float to_front, float to_back, float to_side) const {
    return madd(front, R(to_front),
                madd(back, R(to_back), madd(abs(left), R(to_side), R(straight))));
  }
};

/// What a joint does in a fall.
template <class R>
struct Response {
  Quat<R> target;
  float strength;     // the share of the joint's torque cap
  float stiffness;    // in those torques for each radian
  float damping;      // over the stiffness, in s
  float at_rest = 0;  // the share of the stiffness that remains after landing
};

template <class R>
TUMBLE_INLINE Landing<R> foresee_landing(const Character<R>& c) {
  const BodyState<R>& pelvis = c.body[0];
  const BodyState<R>& chest = c.body[kChestBody];
  const Vec3<R>& left_foot = c.body[kFirstLegBody + 2].pos;
  const Vec3<R>& right_foot = c.body[kFirstLegBody + 5].pos;
  Vec3<R> lean = madd(chest.vel, R(kFallAnticipation), chest.pos - (left_foot + right_foot) * 0.5F);
  lean.z = R(0);
  lean = lean * (R(1) / sqrt(add_dot(R(kVagueLean * kVagueLean), lean, lean)));
  const Vec3<R> along = transpose(chest.rotation) * lean;
  const Vec3<R> down = -chest.rotation.z;
  const Vec3<R> toward = limit_length(Vec3<R>{along.x + down.x, along.y + down.y, R(0)}, R(1));
  const R stride = (transpose(pelvis.rotation) * (left_foot - right_foot)).x;
  return {max(toward.x, R(0)),
          max(-toward.x, R(0)),
          toward.y,
          down,
          along,
          -pelvis.rotation.z,
          clamp<R>(stride * (1 / kVagueLean), R(-1), R(1))};
}

/// The rotation by 2·atan(|v|/2) about v, which is about |v| up to a radian. In the T-pose's axes,
/// X bends a body to its right, Y forward, and Z turns it to its left.
template <class R>
TUMBLE_INLINE Quat<R> rotation_about(const Like<R>& x, const Like<R>& y, const Like<R>& z) {
  return normalized(Quat<R>{R(2), {x, y, z}});
}

/// In a fall to the side, the trunk also turns to face the floor.
template <class R>
TUMBLE_INLINE Response<R> curl_away(const Landing<R>& landing, int b) {
  const R& left = landing.left;
  if (b == kHeadBody) {
    return {rotation_about<R>(left * 0.5F, landing.pick(0, -0.55F, 0.7F, 0), R(0)), kNeckStrength,
            6, 0.06F, 1};
  }
  return {rotation_about<R>(left * 0.25F, landing.pick(0, -0.25F, 0.4F, -0.1F), left * 0.35F),
          kSpineStrength, 2, 0.06F, 0.7F};
}

/// `segment` counts from the upper arm, and `side` is 1 on the left and −1 on the right.
template <class R>
TUMBLE_INLINE Response<R> reach_out(const Landing<R>& landing, const JointModel<R>& joint,
                                    int segment, float side) {
  if (segment == 1) {
    // A soft elbow, which starts a little bent so that it yields.
    return {rotation_about<R>(R(0), R(0), R(-0.5F * side)), kArmStrength, 1.2F, 0.1F};
  }
  if (segment == 2) {
    return {rotation_about<R>(R(0.6F * side), R(0), R(0)), 1, 1.5F, 0.05F};
  }
  Vec3<R> reach = madd(landing.along, R(0.6F), landing.down);
  // The far arm goes round the front of the chest, and both spread a little.
  reach.x = madd(max(reach.y * -side, R(0)), R(0.8F), reach.x);
  reach.y = reach.y + 0.3F * side;
  // The shortest swing from the middle of the joint's range, kept away from the opposite pole.
  const Vec3<R> aim = rotate(conjugate(joint.parent_frame), reach);
  const Quat<R> swing =
      normalized(Quat<R>{length(aim) + max(aim.z, R(-0.2F)) + 0.01F, {-aim.y, aim.x, R(0)}});
  return {joint.parent_frame * swing * conjugate(joint.child_frame), kArmStrength, 2, 0.08F};
}

/// The thighs stay under the hips, with the leading one ahead and the nearer one out to the side.
/// So a foot or a knee slows the pelvis before it lands.
template <class R>
TUMBLE_INLINE Response<R> crouch(const Landing<R>& landing, int segment, float side) {
  if (segment == 1) {
    return {rotation_about<R>(R(0), landing.pick(1.35F, 0, 0.3F, 0), R(0)), 1, 0.8F, 0.15F};
  }
  if (segment == 2) {
    return {rotation_about<R>(R(0), R(-0.45F), R(0)), 1, 1, 0.05F};
  }
  const R spread =
      madd(max(landing.left * side, R(0)), R(0.35F * side), landing.under_hips.y * 0.8F);
  const R flexion = madd(landing.left_leads, R(0.4F * side),
                         madd(landing.under_hips.x, R(0.7F), landing.pick(0.7F, -0.15F, 0.45F, 0)));
  return {rotation_about<R>(spread, -flexion, R(0)), 1, 1.6F, 0.1F};
}

template <class R>
TUMBLE_INLINE Response<R> respond(const Character<R>& c, const Landing<R>& landing, int b) {
  if (b < kFirstArmBody) {
    return curl_away(landing, b);
  }
  const int segment = (b - kFirstArmBody) % 3;
  const float side = (b - kFirstArmBody) % 6 < 3 ? 1.0F : -1.0F;
  return b < kFirstLegBody ? reach_out(landing, c.joint_model[b], segment, side)
                           : crouch(landing, segment, side);
}

template <class R>
TUMBLE_INLINE void advance_reflex_clock(const Character<R>& c, const Clock<R>& clock) {
  ReflexState<R>& state = *c.reflex;
  state.alarm = max(state.alarm, c.drive[0].alarm);
  state.time = madd(state.alarm, clock.h, state.time);
  const Mask<R> has_braced = state.time > c.world->reaction_time + kBracingTime;
  const Mask<R> has_stopped = c.body[c.rig->is_human ? kChestBody : 0].vel.z > R(-kStillSinking);
  const R change = select(has_braced & has_stopped, clock.h * (1 / kLettingGoTime),
                          clock.h * (-1 / kActivationTime));
  state.ease = clamp<R>(state.ease + change, R(0), R(1));
}

/// Replaces the motors' aims and gains in the lanes whose reflexes act. The other lanes keep their
/// aims, which are the clip's unless they `have_actions`. A general rig only goes limp.
template <class R>
TUMBLE_STAGE void apply_reflexes(const Character<R>& c, bool have_actions, const Clock<R>& clock) {
  Team<R>::once([&] { advance_reflex_clock(c, clock); });
  const R active_time = c.reflex->time - c.world->reaction_time;
  const Mask<R> acts = active_time > R(0);
  if (!have_actions) {
    each_joint(c, [&](int b) { c.motor_aim[b] = c.joint_target[b]; });
  }
  if (!Team<R>::any_of(acts)) {
    return;
  }
  const R activation = min(active_time * (1 / kActivationTime), R(1));
  const R effort = R(1) - c.reflex->ease;
  const Landing<R> landing = c.rig->is_human ? foresee_landing(c) : Landing<R>{};
  const auto take_over = [&](auto& held, const auto& wanted) {
    held = select_reals<R>(acts, wanted, held);
  };
  each_body(c, [&](int b) {
    BodyDrive<R>& drive = c.drive[b];
    // Nothing from outside holds up a falling body.
    const ControllerGains<R> none{R(0), R(0), R(0), R(0), R(0), R(0), R(0)};
    take_over(drive.controller, ControllerModel<R>{none, none});
    if (b == 0) {
      return;
    }
    const Response<R> response =
        c.rig->is_human ? respond(c, landing, b) : Response<R>{{R(1), Vec3<R>::zero()}, 0, 0, 0};
    const R cap = drive.reflex_cap * activation * response.strength;
    const R tone = max(effort, R(response.at_rest));
    const R stiffness = cap * response.stiffness;
    take_over(drive.kp, R(stiffness * tone));
    take_over(drive.kd, R(stiffness * response.damping * max(tone, R(kSlackDamping))));
    take_over(drive.torque_cap, cap);
    const JointTarget<R> aim{response.target, Vec3<R>::zero()};
    take_over(c.motor_aim[b], aim);
    take_over(c.action[b], aim);
  });
}

}  // namespace tumble::kernel
