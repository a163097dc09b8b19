// Where and when to step, by the linear inverted pendulum.
//
// Over a centre of pressure c, the capture point ξ = x + ẋ/ω runs away as c + (ξ − c)·e^(ωt), and
// its counterpart x − ẋ/ω decays likewise. So once the steps' times are chosen, everything is
// linear in the footfalls and in ξ at each of them. Least squares finds those, with a charge for
// whatever a body cannot do. Many choices of times are tried.
#pragma once

#include "host/planner/balance/course.h"

namespace tumble {

struct Footstep {
  int side;    // of the foot that moves
  double end;  // the time by which it has taken the weight
  GroundVector place;
  GroundVector cop;  // under the other foot, until then
};

struct Footsteps {
  std::vector<Footstep> steps;                // the last ends at a junction
  GroundVector shift = GroundVector::Zero();  // of the course, which makes it go on from there
  double cost = HUGE_VAL;
};

/// A low box that the feet must step over, and not onto.
struct Hurdle {
  GroundVector centre, across;  // `across` is the unit vector of its short side
  double half_depth, half_width, top;

  /// Whether a foot that goes straight from one place to the other would meet it.
  bool lies_between(const GroundVector& from, const GroundVector& to) const;
};

/// Where a foot that is slipping will stop.
GroundVector resting_place(const FootState& foot);

struct StepRequest {
  double time;
  Balance balance;
  std::vector<Junction> junctions;
  std::vector<Hurdle> hurdles;
  /// Set if the course must not move, as on a staircase: the shift that would put it back.
  std::optional<GroundVector> home;
};

/// The cost is infinite if there is no junction to reach.
Footsteps plan_footsteps(const Walker& walker, const StepRequest& request);

}  // namespace tumble
