#include "host/planner/balance/footsteps.h"

#include <Eigen/Cholesky>
#include <cmath>
#include <numeric>

namespace tumble {
namespace {

constexpr int kMaxSteps = 5;
// The steps' durations, in s, for a typical leg. All steps after the second take the same time.
constexpr double kFirstStepTimes[] = {0.08, 0.14, 0.2, 0.26, 0.33, 0.42};
constexpr double kSecondStepTimes[] = {0.22, 0.3, 0.4};
constexpr double kMinStepTime = 0.22;
constexpr double kMaxStepTime = 0.65;

// The limits on a step, in m and s, for a typical leg.
constexpr double kCopAhead = 0.06;  // from the centre of the sole
constexpr double kCopAside = 0.02;
constexpr double kStepAhead = 0.95;
constexpr double kStepBack = 0.75;
constexpr double kStepAside = 0.7;
constexpr double kNarrowestStep = 0.13;
constexpr double kStepAcross = 0.25;   // past the other foot
constexpr double kCrossingGap = 0.27;  // ahead of that foot, or behind it
constexpr double kFootAcceleration = 32;
constexpr double kFootSpeed = 3;
constexpr double kLoweringSpeed = 1.2;
constexpr double kLeadingReach = 0.5;  // of a foot, from under the centre of mass
constexpr double kTrailingReach = 0.6;
constexpr double kUsualWidth = 0.18;
constexpr double kSlidingTime = 0.08;
constexpr double kLongestSlide = 0.1;
constexpr double kHurdleTime = 0.32;  // the least for a step over a hurdle
// A foot's half-sizes, with a margin.
constexpr double kHalfFootLength = 0.15;
constexpr double kHalfFootWidth = 0.07;

// Each soft term's scale, in m: an error this large adds 1 to the cost. First, the errors from a
// usual step.
constexpr double kCopScale = 0.08;
constexpr double kStepScale = 0.35;
constexpr double kTravelScale = 0.8;  // of the furthest that the foot could go
// The scales of the amounts by which a step breaks a limit.
constexpr double kCopViolationScale = 0.02;  // for a step that takes kUsualStepTime
constexpr double kUsualStepTime = 0.3;       // s
constexpr double kStepViolationScale = 0.03;
constexpr double kTimeViolationScale = 0.03;  // s
constexpr double kStanceHeightScale = 0.01;   // of the first stance foot
constexpr double kStanceSpeedScale = 0.6;     // m/s, of that foot
// The scales of the errors from the course's state at the junction.
constexpr double kCaptureMismatch = 0.015;
constexpr double kComMismatch = 0.08;
constexpr double kStanceMismatch = 0.04;
constexpr double kHomeMismatch = 0.06;

constexpr double kStepCost = 0.7;
constexpr double kTimeCost = 0.5;  // for each second

// Every set of durations is solved roughly, and the best kShortList are solved again finely.
constexpr int kRoughIterations = 6;
constexpr int kFineIterations = 50;
constexpr std::size_t kShortList = 24;

constexpr int kUnknowns = 2 * kMaxSteps;
using Coefficients = Eigen::Matrix<double, kUnknowns, 1>;
using Unknowns = Eigen::Matrix<double, kUnknowns, 2>;

/// A ground vector that is a linear function of the unknowns.
struct LinearExpression {
  Coefficients coefficients = Coefficients::Zero();
  GroundVector constant = GroundVector::Zero();

  static LinearExpression unknown(int index) {
    return {Coefficients::Unit(index), GroundVector::Zero()};
  }
  static LinearExpression known(const GroundVector& place) { return {Coefficients::Zero(), place}; }
  LinearExpression operator+(const LinearExpression& other) const {
    return {coefficients + other.coefficients, constant + other.constant};
  }
  LinearExpression operator-(const LinearExpression& other) const {
    return {coefficients - other.coefficients, constant - other.constant};
  }
  LinearExpression operator*(double by) const { return {coefficients * by, constant * by}; }
  GroundVector at(const Unknowns& x) const { return x.transpose() * coefficients + constant; }
};

/// The feasible set of one linear expression.
struct FeasibleSet {
  enum Kind { kDisc, kSole, kStep, kOffHurdles };

  Kind kind;
  double size;  // a disc's radius, and otherwise the walker's scale
  GroundVector ahead = GroundVector::UnitX(), outward = GroundVector::UnitY();
  const std::vector<Hurdle>* hurdles = nullptr;

  GroundVector nearest(const GroundVector& v) const {
    if (kind == kDisc) {
      return v * std::min(1.0, size / (v.norm() + 1e-12));
    }
    if (kind == kOffHurdles) {
      return off_hurdles(v);
    }
    const GroundVector own = GroundVector(v.dot(ahead), v.dot(outward)) / size;
    const GroundVector inside = kind == kSole
                                    ? clamped(own, {-kCopAhead, -kCopAside}, {kCopAhead, kCopAside})
                                    : nearest_step(own);
    return (ahead * inside.x() + outward * inside.y()) * size;
  }

 private:
  static GroundVector clamped(const GroundVector& v, const GroundVector& low,
                              const GroundVector& high) {
    return v.cwiseMax(low).cwiseMin(high);
  }

  static GroundVector nearest_step(const GroundVector& v) {
    const GroundVector beside = clamped(v, {-kStepBack, kNarrowestStep}, {kStepAhead, kStepAside});
    const GroundVector across =
        v.x() > 0 ? clamped(v, {kCrossingGap, -kStepAcross}, {kStepAhead, kStepAside})
                  : clamped(v, {-kStepBack, -kStepAcross}, {-kCrossingGap, kStepAside});
    return (beside - v).norm() <= (across - v).norm() ? beside : across;
  }

  GroundVector off_hurdles(GroundVector v) const {
    for (const Hurdle& hurdle : *hurdles) {
      const GroundVector along(-hurdle.across.y(), hurdle.across.x());
      const GroundVector own((v - hurdle.centre).dot(hurdle.across),
                             (v - hurdle.centre).dot(along));
      const GroundVector room(hurdle.half_depth + kHalfFootLength * size,
                              hurdle.half_width + kHalfFootWidth * size);
      const GroundVector depth = room - own.cwiseAbs();
      if (depth.minCoeff() > 0) {
        v += depth.x() < depth.y() ? hurdle.across * std::copysign(depth.x(), own.x())
                                   : along * std::copysign(depth.y(), own.y());
      }
    }
    return v;
  }
};

/// Minimises the squares of the soft terms, and of each bounded expression's distance from its
/// feasible set. The method is ADMM, so the matrix is factored only once.
class SoftLeastSquares {
 public:
  void add_soft_term(const LinearExpression& expression, double scale) {
    soft_terms_.push_back(expression * (1 / scale));
  }
  void add_bound(const LinearExpression& expression, const FeasibleSet& feasible,
                 double violation_scale) {
    bounds_.push_back({expression, feasible, 1 / (violation_scale * violation_scale)});
  }

  Unknowns solve(int iterations, double& cost) {
    Eigen::Matrix<double, kUnknowns, kUnknowns> matrix =
        Eigen::Matrix<double, kUnknowns, kUnknowns>::Identity() * kRidge;
    Unknowns soft_right = Unknowns::Zero();
    for (const LinearExpression& term : soft_terms_) {
      matrix.noalias() += term.coefficients * term.coefficients.transpose();
      soft_right.noalias() -= term.coefficients * term.constant.transpose();
    }
    Unknowns x = matrix.llt().solve(soft_right);
    for (const Bound& bound : bounds_) {
      matrix.noalias() += kPenaltyRatio * bound.weight * bound.expression.coefficients *
                          bound.expression.coefficients.transpose();
    }
    const auto factor = matrix.llt();
    for (int i = 0; i < iterations; ++i) {
      Unknowns right = soft_right;
      for (Bound& bound : bounds_) {
        const GroundVector trial = bound.expression.at(x) + bound.dual;
        bound.dual = (trial - bound.feasible.nearest(trial)) / (1 + kPenaltyRatio);
        right.noalias() += kPenaltyRatio * bound.weight * bound.expression.coefficients *
                           (trial - 2 * bound.dual - bound.expression.constant).transpose();
      }
      x = factor.solve(right);
    }
    for (const LinearExpression& term : soft_terms_) {
      cost += term.at(x).squaredNorm();
    }
    for (const Bound& bound : bounds_) {
      const GroundVector value = bound.expression.at(x);
      cost += bound.weight * (value - bound.feasible.nearest(value)).squaredNorm();
    }
    return x;
  }

 private:
  static constexpr double kPenaltyRatio = 0.15;  // ADMM's penalty, over a bound's own weight
  static constexpr double kRidge = 1e-6;  // keeps the matrix definite when some unknowns are unused

  struct Bound {
    LinearExpression expression;
    FeasibleSet feasible;
    double weight;
    GroundVector dual = GroundVector::Zero();
  };

  std::vector<LinearExpression> soft_terms_;
  std::vector<Bound> bounds_;
};

struct Timing {
  const Junction* junction;
  int first_side;
  std::vector<double> durations;
  double cost = 0;
};

class StepPlanner {
 public:
  StepPlanner(const Walker& walker, const StepRequest& request)
      : walker_(walker), request_(request), now_(request.balance), scale_(walker.scale()) {}

  Footsteps plan() const {
    std::vector<Timing> timings = list_timings();
    for (Timing& timing : timings) {
      timing.cost = solve(timing, kRoughIterations).cost;
    }
    std::ranges::stable_sort(timings, {}, &Timing::cost);
    timings.resize(std::min(timings.size(), kShortList));
    Footsteps best;
    for (const Timing& timing : timings) {
      Footsteps solved = solve(timing, kFineIterations);
      best = solved.cost < best.cost ? std::move(solved) : best;
    }
    return best;
  }

 private:
  std::vector<Timing> list_timings() const {
    std::vector<Timing> timings;
    const double time_scale = std::sqrt(scale_ * kEarthGravity / walker_.gravity());
    for (const Junction& junction : request_.junctions) {
      for (int side = 0; side < 2; ++side) {
        // Completes `durations` with equal steps up to the junction, once for each count that fits.
        const auto finish = [&](std::vector<double> durations, int min_more, int max_more) {
          const double left = junction.time - request_.time -
                              std::accumulate(durations.begin(), durations.end(), 0.0);
          for (int more = min_more; more <= max_more; ++more) {
            const int last_side = (side + static_cast<int>(durations.size()) + more - 1) % 2;
            const double shortest = durations.empty() ? kFirstStepTimes[0] : kMinStepTime;
            if (left / more >= shortest * time_scale && left / more <= kMaxStepTime * time_scale &&
                junction.side != 1 - last_side) {
              std::vector<double>& all =
                  timings.emplace_back(Timing{&junction, side, durations}).durations;
              all.insert(all.end(), more, left / more);
            }
          }
        };
        finish({}, 1, 1);
        for (const double first : kFirstStepTimes) {
          finish({first * time_scale}, 1, 1);
          for (const double second : kSecondStepTimes) {
            finish({first * time_scale, second * time_scale}, 1, kMaxSteps - 2);
          }
        }
      }
    }
    return timings;
  }

  /// How far a foot can move in a time, besides moving with the body.
  double max_travel(double time) const {
    constexpr double kMaxAgility = 1.2;  // stronger hips swing a foot no faster
    constexpr double kMinTravel = 0.01;  // m; the result is a divisor
    const double agility = std::min(walker_.agility(), kMaxAgility);
    return std::max(kMinTravel, std::min(kFootAcceleration * agility * time * time / 4,
                                         kFootSpeed * std::sqrt(agility * scale_) * time));
  }

  /// The penalties for a first step whose stance foot is raised or sliding, or whose swing foot
  /// must come down faster than kLoweringSpeed.
  double cost_of_start(const Timing& timing) const {
    constexpr double kOnGround = 0.015;  // m
    const FootState& standing = now_.feet[1 - timing.first_side];
    const double lowering =
        now_.feet[timing.first_side].height / kLoweringSpeed + kTimeViolationScale;
    return std::pow(std::max(0.0, standing.height - kOnGround) / kStanceHeightScale, 2) +
           to_ground(standing.velocity).squaredNorm() / (kStanceSpeedScale * kStanceSpeedScale) +
           std::pow(std::max(0.0, lowering - timing.durations[0]) / (kTimeViolationScale / 2), 2);
  }

  Footsteps solve(const Timing& timing, int iterations) const {
    const Balance& goal = timing.junction->balance;
    const double omega = walker_.frequency();
    const int count = static_cast<int>(timing.durations.size());
    const double turn = std::remainder(goal.yaw - now_.yaw, 2 * std::numbers::pi);
    // Positions are relative to the ground under the centre of mass.
    const GroundVector origin = to_ground(now_.com);
    std::array<LinearExpression, 2> feet;
    for (int side = 0; side < 2; ++side) {
      feet[side] = LinearExpression::known(resting_place(now_.feet[side]) - origin);
    }
    feet[timing.first_side] =
        LinearExpression::known(to_ground(now_.feet[timing.first_side].centre) - origin);
    LinearExpression capture = LinearExpression::known(now_.capture_velocity / omega);
    LinearExpression com;
    std::vector<LinearExpression> cops;
    SoftLeastSquares problem;
    for (int i = 0; i < count; ++i) {
      const int side = (timing.first_side + i) % 2;
      const double time = timing.durations[i];
      const double growth = std::exp(omega * time);
      const LinearExpression place = LinearExpression::unknown(2 * i);
      const LinearExpression next_capture = LinearExpression::unknown(2 * i + 1);
      const LinearExpression& stance = feet[1 - side];
      const LinearExpression& cop =
          cops.emplace_back((capture * growth - next_capture) * (1 / (growth - 1)));
      const LinearExpression next_com =
          (next_capture + cop + (com * 2 - capture - cop) * (1 / growth)) * 0.5;
      const double yaw = now_.yaw + turn * (i + 1) / count;
      const GroundVector ahead(std::cos(yaw), std::sin(yaw));
      const GroundVector outward = GroundVector(-ahead.y(), ahead.x()) * humanoid::kLegs[side].side;

      problem.add_soft_term(cop - stance, kCopScale * scale_);
      problem.add_bound(cop - stance, {FeasibleSet::kSole, scale_, ahead, outward},
                        kCopViolationScale * scale_ * std::sqrt(kUsualStepTime / time));
      const GroundVector usual =
          to_ground(goal.com_velocity) * time + outward * (kUsualWidth * scale_);
      problem.add_soft_term(place - stance - LinearExpression::known(usual), kStepScale * scale_);
      problem.add_bound(place - stance, {FeasibleSet::kStep, scale_, ahead, outward},
                        kStepViolationScale * scale_);
      const GroundVector carried =
          i == 0 ? GroundVector(to_ground(now_.feet[side].velocity) * time / 3)
                 : GroundVector::Zero();
      const LinearExpression swing =
          place - feet[side] - LinearExpression::known(carried) - (next_com - com) * 0.5;
      problem.add_soft_term(swing, kTravelScale * max_travel(time));
      problem.add_bound(swing, {FeasibleSet::kDisc, max_travel(time)},
                        kStepViolationScale * scale_);
      problem.add_bound(place - next_com, {FeasibleSet::kDisc, kLeadingReach * scale_},
                        kStepViolationScale * scale_);
      problem.add_bound(stance - next_com, {FeasibleSet::kDisc, kTrailingReach * scale_},
                        kStepViolationScale * scale_);
      if (!request_.hurdles.empty()) {
        problem.add_bound(
            place + LinearExpression::known(origin),
            {.kind = FeasibleSet::kOffHurdles, .size = scale_, .hurdles = &request_.hurdles},
            kStepViolationScale * scale_);
      }
      feet[side] = place;
      capture = next_capture;
      com = next_com;
    }

    const int last = (timing.first_side + count - 1) % 2;
    const LinearExpression shift =
        feet[last] - LinearExpression::known(to_ground(goal.feet[last].centre));
    const auto match = [&](const LinearExpression& expression, const GroundVector& wanted,
                           double mismatch) {
      problem.add_soft_term(expression - shift - LinearExpression::known(wanted),
                            mismatch * scale_);
    };
    match(capture, walker_.capture_point(goal), kCaptureMismatch);
    match(com, to_ground(goal.com), kComMismatch);
    match(feet[1 - last], to_ground(goal.feet[1 - last].centre), kStanceMismatch);
    if (request_.home) {
      problem.add_soft_term(shift + LinearExpression::known(origin - *request_.home),
                            kHomeMismatch * scale_);
    }

    Footsteps footsteps;
    footsteps.cost = kStepCost * count + kTimeCost * (timing.junction->time - request_.time) +
                     cost_of_start(timing);
    const Unknowns x = problem.solve(iterations, footsteps.cost);
    footsteps.shift = shift.at(x) + origin;
    double end = request_.time;
    std::array from{to_ground(now_.feet[0].centre), to_ground(now_.feet[1].centre)};
    for (int i = 0; i < count; ++i) {
      const Footstep& step = footsteps.steps.emplace_back(
          Footstep{(timing.first_side + i) % 2, end += timing.durations[i],
                   LinearExpression::unknown(2 * i).at(x) + origin, cops[i].at(x) + origin});
      for (const Hurdle& hurdle : request_.hurdles) {
        if (hurdle.lies_between(from[step.side], step.place) &&
            (i > 0 || now_.feet[step.side].height < hurdle.top)) {
          footsteps.cost +=
              std::pow(std::max(0.0, kHurdleTime - timing.durations[i]) / kTimeViolationScale, 2);
        }
      }
      from[step.side] = step.place;
    }
    return footsteps;
  }

  const Walker& walker_;
  const StepRequest& request_;
  const Balance& now_;
  double scale_;
};

}  // namespace

bool Hurdle::lies_between(const GroundVector& from, const GroundVector& to) const {
  // In m. While the sole's centre is less than this past the hurdle, the heel has yet to cross.
  constexpr double kHeelLag = 0.05;
  const double direction = (to - from).dot(across) < 0 ? -1 : 1;
  const double before = direction * (centre - from).dot(across);
  const double after = direction * (to - centre).dot(across);
  const GroundVector crossing =
      from + (to - from) * std::clamp(before / (before + after + 1e-9), 0.0, 1.0);
  const GroundVector along(-across.y(), across.x());
  return before > -kHeelLag && after > 0 &&
         std::abs((crossing - centre).dot(along)) < half_width + kHalfFootWidth;
}

GroundVector resting_place(const FootState& foot) {
  const GroundVector slide = to_ground(foot.velocity) * kSlidingTime;
  return to_ground(foot.centre) + slide * std::min(1.0, kLongestSlide / (slide.norm() + 1e-9));
}

Footsteps plan_footsteps(const Walker& walker, const StepRequest& request) {
  return StepPlanner(walker, request).plan();
}

}  // namespace tumble
