// Where and when to step, by the linear inverted pendulum.
//
// Over a centre of pressure c, the capture point ξ = x + ẋ/ω diverges as c + (ξ − c)·e^(ωt), and
// the convergent component x − ẋ/ω decays at the same rate. So once the steps' durations are fixed,
// the motion is linear in the footfalls and in ξ at each footfall. Least squares finds those, with
// penalties for steps that a body cannot take. Many sets of durations are tried.
#pragma once

#include "host/planner/balance/course.h"

namespace tumble {

struct Footstep {
  int side;    // of the foot that moves
  double end;  // the time by which that foot has taken the weight
  GroundVector place;
  GroundVector cop;  // under the other foot, until then
};

struct Footsteps {
  std::vector<Footstep> steps;                // the last ends at a junction
  GroundVector shift = GroundVector::Zero();  // moves the course onto the last footfall
  double cost = HUGE_VAL;
};

/// A low box that the feet must step over, and not onto.
struct Hurdle {
  GroundVector centre, across;  // `across` is the unit vector of its short side
  double half_depth, half_width, top;

  /// Whether a foot that goes straight from one place to the other would meet the hurdle.
  bool lies_between(const GroundVector& from, const GroundVector& to) const;
};

/// Where a foot that is slipping will stop.
GroundVector resting_place(const FootState& foot);

struct StepRequest {
  double time;
  Balance balance;
  std::vector<Junction> junctions;
  std::vector<Hurdle> hurdles;
  /// Set if the course must stay in place, as on a staircase. The value is the shift that returns
  /// the course to its original position.
  std::optional<GroundVector> home;
};

/// The cost is infinite if there is no junction to reach.
Footsteps plan_footsteps(const Walker& walker, const StepRequest& request);

}  // namespace tumble
