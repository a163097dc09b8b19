// Steps a tile's characters together through a frame, though their gears differ.
#pragma once

#include "kernels/data/step_settings.h"
#include "kernels/physics/team.h"

namespace tumble::kernel {

/// The steps that a tile's characters take in a frame.
template <class R>
struct FrameGears {
  R steps;
  R runs, is_limp;  // 1 or 0
  bool any_driven, any_limp;

  /// Leaves out the stages that would change no character's bits.
  TUMBLE_INLINE StepSettings needed_settings(StepSettings settings) const {
    Features& uses = settings.features;
    uses.limp_friction = any_limp;
    uses.controller = uses.controller && any_driven;
    if (!any_driven && !uses.reflexes) {
      settings.drive = Drive::kUnpowered;
      uses.actions = false;
    }
    return settings;
  }
};

/// Characters that run in lockstep may need different numbers of steps. A character that has taken
/// all its steps is parked: its state is copied aside, its lane steps on with the others, and the
/// copy is restored at the frame's end.
template <class R>
class Lockstep {
 public:
  TUMBLE_INLINE Lockstep(const Character<R>& c, const FrameGears<R>& gears)
      : c_(c), gears_(gears) {}

  /// Returns whether any character needs more steps than those `taken`.
  TUMBLE_INLINE bool needs_step(int taken) const {
    const R done(static_cast<float>(taken));
    const Mask<R> runs = gears_.runs > R(0);
    const bool any_unfinished = Team<R>::any_of(runs & (done < gears_.steps));
    const R since = done - gears_.steps;
    if (const Mask<R> moves = runs & (any_unfinished ? abs(since) < R(0.5F) : since > R(0));
        Team<R>::any_of(moves)) {
      copy(afresh(c_), moves, any_unfinished);
    }
    return any_unfinished;
  }

 private:
  TUMBLE_STAGE static void copy(const Character<R>& c, const Mask<R>& lanes, bool parks) {
    const int body_reals = c.count.bodies * kRealsIn<R, BodyState<R>>;
    // A team's bodies are not in its tile.
    R* bodies = reinterpret_cast<R*>(c.body);
    R* rest = reinterpret_cast<R*>(c.stored_body);
    Team<R>::each(stepped_reals(c.count), [&](int i) {
      R& own = (i < body_reals ? bodies : rest)[i];
      R& to = parks ? c.parked[i] : own;
      const R& from = parks ? own : c.parked[i];
      if constexpr (kLanes<R> != 1) {
        to = select(lanes, from, to);
      } else if (lanes) {
        to = from;
      }
    });
  }

  const Character<R>& c_;
  const FrameGears<R>& gears_;
};

}  // namespace tumble::kernel
