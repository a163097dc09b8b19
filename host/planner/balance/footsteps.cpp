#include "host/planner/balance/footsteps.h"

#include <Eigen/Cholesky>
#include <cmath>
#include <numeric>

namespace tumble {
namespace {

constexpr int kMaxSteps = 5;
// The steps' times, in s, for a typical leg. Those after the second are all alike.
constexpr double kFirstStepTimes[] = {0.08, 0.14, 0.2, 0.26, 0.33, 0.42};
constexpr double kSecondStepTimes[] = {0.22, 0.3, 0.4};
constexpr double kShortestStep = 0.22;
constexpr double kLongestStep = 0.65;

// What a body can do, in m and s, for a typical leg.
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
constexpr double kHurdleTime = 0.32;  // that a step over one takes
// A foot's half-sizes, with a margin.
constexpr double kHalfFootLength = 0.15;
constexpr double kHalfFootWidth = 0.07;

// The errors that cost 1. First, from what is usual:
constexpr double kCopEase = 0.08;
constexpr double kStepEase = 0.35;
constexpr double kTravelEase = 0.8;  // of the furthest that the foot could go
// Past what is possible:
constexpr double kCopExcess = 0.02;  // over a step of kUsualStep
constexpr double kUsualStep = 0.3;
constexpr double kStepExcess = 0.03;
constexpr double kTimeExcess = 0.03;
constexpr double kAirborne = 0.01;  // for a foot that is to bear the weight, as is its speed
constexpr double kSkid = 0.6;
// From the junction:
constexpr double kCaptureMismatch = 0.015;
constexpr double kComMismatch = 0.08;
constexpr double kStanceMismatch = 0.04;
constexpr double kHomeMismatch = 0.06;

constexpr double kStepCost = 0.7;
constexpr double kTimeCost = 0.5;  // for each second

// Every choice of times is solved roughly, and the best few finely.
constexpr int kRoughIterations = 6;
constexpr int kFineIterations = 50;
constexpr std::size_t kShortList = 24;

constexpr int kUnknowns = 2 * kMaxSteps;
using Row = Eigen::Matrix<double, kUnknowns, 1>;
using Unknowns = Eigen::Matrix<double, kUnknowns, 2>;

/// A place that is linear in the unknowns.
struct Form {
  Row row = Row::Zero();
  Level constant = Level::Zero();

  static Form unknown(int index) { return {Row::Unit(index), Level::Zero()}; }
  static Form known(const Level& place) { return {Row::Zero(), place}; }
  Form operator+(const Form& other) const { return {row + other.row, constant + other.constant}; }
  Form operator-(const Form& other) const { return {row - other.row, constant - other.constant}; }
  Form operator*(double by) const { return {row * by, constant * by}; }
  Level at(const Unknowns& x) const { return x.transpose() * row + constant; }
};

/// The values that a body can give a form.
struct Region {
  enum Kind { kDisc, kSole, kStep, kOffHurdles };

  Kind kind;
  double size;  // a disc's radius, and otherwise the walker's scale
  Level ahead = Level::UnitX(), outward = Level::UnitY();
  const std::vector<Hurdle>* hurdles = nullptr;

  Level nearest(const Level& v) const {
    if (kind == kDisc) {
      return v * std::min(1.0, size / (v.norm() + 1e-12));
    }
    if (kind == kOffHurdles) {
      return off_hurdles(v);
    }
    const Level own = Level(v.dot(ahead), v.dot(outward)) / size;
    const Level inside = kind == kSole
                             ? clamped(own, {-kCopAhead, -kCopAside}, {kCopAhead, kCopAside})
                             : nearest_step(own);
    return (ahead * inside.x() + outward * inside.y()) * size;
  }

 private:
  static Level clamped(const Level& v, const Level& low, const Level& high) {
    return v.cwiseMax(low).cwiseMin(high);
  }

  static Level nearest_step(const Level& v) {
    const Level beside = clamped(v, {-kStepBack, kNarrowestStep}, {kStepAhead, kStepAside});
    const Level across = v.x() > 0
                             ? clamped(v, {kCrossingGap, -kStepAcross}, {kStepAhead, kStepAside})
                             : clamped(v, {-kStepBack, -kStepAcross}, {-kCrossingGap, kStepAside});
    return (beside - v).norm() <= (across - v).norm() ? beside : across;
  }

  Level off_hurdles(Level v) const {
    for (const Hurdle& hurdle : *hurdles) {
      const Level along(-hurdle.across.y(), hurdle.across.x());
      const Level own((v - hurdle.centre).dot(hurdle.across), (v - hurdle.centre).dot(along));
      const Level room(hurdle.half_depth + kHalfFootLength * size,
                       hurdle.half_width + kHalfFootWidth * size);
      const Level depth = room - own.cwiseAbs();
      if (depth.minCoeff() > 0) {
        v += depth.x() < depth.y() ? hurdle.across * std::copysign(depth.x(), own.x())
                                   : along * std::copysign(depth.y(), own.y());
      }
    }
    return v;
  }
};

/// Least squares in forms that should be zero, and in others' distances from their regions. It is
/// solved by ADMM, so its matrix is factored once.
class Problem {
 public:
  void prefer(const Form& form, double ease) { wishes_.push_back(form * (1 / ease)); }
  void confine(const Form& form, const Region& region, double excess) {
    bounds_.push_back({form, region, 1 / (excess * excess)});
  }

  Unknowns solve(int iterations, double& cost) {
    Eigen::Matrix<double, kUnknowns, kUnknowns> matrix =
        Eigen::Matrix<double, kUnknowns, kUnknowns>::Identity() * 1e-6;
    Unknowns wished = Unknowns::Zero();
    for (const Form& wish : wishes_) {
      matrix.noalias() += wish.row * wish.row.transpose();
      wished.noalias() -= wish.row * wish.constant.transpose();
    }
    Unknowns x = matrix.llt().solve(wished);
    for (const Bound& bound : bounds_) {
      matrix.noalias() += kCoupling * bound.weight * bound.form.row * bound.form.row.transpose();
    }
    const auto factor = matrix.llt();
    for (int i = 0; i < iterations; ++i) {
      Unknowns right = wished;
      for (Bound& bound : bounds_) {
        const Level trial = bound.form.at(x) + bound.dual;
        bound.dual = (trial - bound.region.nearest(trial)) / (1 + kCoupling);
        right.noalias() += kCoupling * bound.weight * bound.form.row *
                           (trial - 2 * bound.dual - bound.form.constant).transpose();
      }
      x = factor.solve(right);
    }
    for (const Form& wish : wishes_) {
      cost += wish.at(x).squaredNorm();
    }
    for (const Bound& bound : bounds_) {
      const Level value = bound.form.at(x);
      cost += bound.weight * (value - bound.region.nearest(value)).squaredNorm();
    }
    return x;
  }

 private:
  static constexpr double kCoupling = 0.15;  // ADMM's penalty, over a bound's own weight

  struct Bound {
    Form form;
    Region region;
    double weight;
    Level dual = Level::Zero();
  };

  std::vector<Form> wishes_;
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
    const double pace = std::sqrt(scale_ * kEarthGravity / walker_.gravity());
    for (const Junction& junction : request_.junctions) {
      for (int side = 0; side < 2; ++side) {
        // Ends a list of times with as many more equal steps as will fit.
        const auto finish = [&](std::vector<double> durations, int min_more, int max_more) {
          const double left = junction.time - request_.time -
                              std::accumulate(durations.begin(), durations.end(), 0.0);
          for (int more = min_more; more <= max_more; ++more) {
            const int last_side = (side + static_cast<int>(durations.size()) + more - 1) % 2;
            const double shortest = durations.empty() ? kFirstStepTimes[0] : kShortestStep;
            if (left / more >= shortest * pace && left / more <= kLongestStep * pace &&
                junction.side != 1 - last_side) {
              std::vector<double>& all =
                  timings.emplace_back(Timing{&junction, side, durations}).durations;
              all.insert(all.end(), more, left / more);
            }
          }
        };
        finish({}, 1, 1);
        for (const double first : kFirstStepTimes) {
          finish({first * pace}, 1, 1);
          for (const double second : kSecondStepTimes) {
            finish({first * pace, second * pace}, 1, kMaxSteps - 2);
          }
        }
      }
    }
    return timings;
  }

  /// How far a foot can move in a time, besides moving with the body.
  double travel(double time) const {
    const double vigour = std::min(walker_.agility(), 1.2);
    return std::max(0.01, std::min(kFootAcceleration * vigour * time * time / 4,
                                   kFootSpeed * std::sqrt(vigour * scale_) * time));
  }

  /// For standing on a foot that is in the air, and for putting one down faster than it can go.
  double cost_of_start(const Timing& timing) const {
    constexpr double kOnGround = 0.015;  // m
    const FootState& standing = now_.feet[1 - timing.first_side];
    const double lowering = now_.feet[timing.first_side].height / kLoweringSpeed + kTimeExcess;
    return std::pow(std::max(0.0, standing.height - kOnGround) / kAirborne, 2) +
           level(standing.velocity).squaredNorm() / (kSkid * kSkid) +
           std::pow(std::max(0.0, lowering - timing.durations[0]) / (kTimeExcess / 2), 2);
  }

  Footsteps solve(const Timing& timing, int iterations) const {
    const Balance& goal = timing.junction->balance;
    const double omega = walker_.frequency();
    const int count = static_cast<int>(timing.durations.size());
    const double turn = std::remainder(goal.yaw - now_.yaw, 2 * std::numbers::pi);
    // Places are from under the centre of mass.
    const Level origin = level(now_.com);
    std::array<Form, 2> feet;
    for (int side = 0; side < 2; ++side) {
      feet[side] = Form::known(resting_place(now_.feet[side]) - origin);
    }
    feet[timing.first_side] = Form::known(level(now_.feet[timing.first_side].centre) - origin);
    Form capture = Form::known(now_.toppling / omega);
    Form com;
    std::vector<Form> cops;
    Problem problem;
    for (int i = 0; i < count; ++i) {
      const int side = (timing.first_side + i) % 2;
      const double time = timing.durations[i];
      const double growth = std::exp(omega * time);
      const Form place = Form::unknown(2 * i);
      const Form next_capture = Form::unknown(2 * i + 1);
      const Form& stance = feet[1 - side];
      const Form& cop = cops.emplace_back((capture * growth - next_capture) * (1 / (growth - 1)));
      const Form next_com = (next_capture + cop + (com * 2 - capture - cop) * (1 / growth)) * 0.5;
      const double yaw = now_.yaw + turn * (i + 1) / count;
      const Level ahead(std::cos(yaw), std::sin(yaw));
      const Level outward = Level(-ahead.y(), ahead.x()) * humanoid::kLegs[side].side;

      problem.prefer(cop - stance, kCopEase * scale_);
      problem.confine(cop - stance, {Region::kSole, scale_, ahead, outward},
                      kCopExcess * scale_ * std::sqrt(kUsualStep / time));
      const Level usual = level(goal.com_velocity) * time + outward * (kUsualWidth * scale_);
      problem.prefer(place - stance - Form::known(usual), kStepEase * scale_);
      problem.confine(place - stance, {Region::kStep, scale_, ahead, outward},
                      kStepExcess * scale_);
      const Level carried =
          i == 0 ? Level(level(now_.feet[side].velocity) * time / 3) : Level::Zero();
      const Form swing = place - feet[side] - Form::known(carried) - (next_com - com) * 0.5;
      problem.prefer(swing, kTravelEase * travel(time));
      problem.confine(swing, {Region::kDisc, travel(time)}, kStepExcess * scale_);
      problem.confine(place - next_com, {Region::kDisc, kLeadingReach * scale_},
                      kStepExcess * scale_);
      problem.confine(stance - next_com, {Region::kDisc, kTrailingReach * scale_},
                      kStepExcess * scale_);
      if (!request_.hurdles.empty()) {
        problem.confine(place + Form::known(origin),
                        {.kind = Region::kOffHurdles, .size = scale_, .hurdles = &request_.hurdles},
                        kStepExcess * scale_);
      }
      feet[side] = place;
      capture = next_capture;
      com = next_com;
    }

    const int last = (timing.first_side + count - 1) % 2;
    const Form shift = feet[last] - Form::known(level(goal.feet[last].centre));
    const auto match = [&](const Form& form, const Level& wanted, double mismatch) {
      problem.prefer(form - shift - Form::known(wanted), mismatch * scale_);
    };
    match(capture, walker_.capture_point(goal), kCaptureMismatch);
    match(com, level(goal.com), kComMismatch);
    match(feet[1 - last], level(goal.feet[1 - last].centre), kStanceMismatch);
    if (request_.home) {
      problem.prefer(shift + Form::known(origin - *request_.home), kHomeMismatch * scale_);
    }

    Footsteps plan;
    plan.cost = kStepCost * count + kTimeCost * (timing.junction->time - request_.time) +
                cost_of_start(timing);
    const Unknowns x = problem.solve(iterations, plan.cost);
    plan.shift = shift.at(x) + origin;
    double end = request_.time;
    std::array from{level(now_.feet[0].centre), level(now_.feet[1].centre)};
    for (int i = 0; i < count; ++i) {
      const Footstep& step = plan.steps.emplace_back(
          Footstep{(timing.first_side + i) % 2, end += timing.durations[i],
                   Form::unknown(2 * i).at(x) + origin, cops[i].at(x) + origin});
      for (const Hurdle& hurdle : request_.hurdles) {
        if (hurdle.lies_between(from[step.side], step.place) &&
            (i > 0 || now_.feet[step.side].height < hurdle.top)) {
          plan.cost += std::pow(std::max(0.0, kHurdleTime - timing.durations[i]) / kTimeExcess, 2);
        }
      }
      from[step.side] = step.place;
    }
    return plan;
  }

  const Walker& walker_;
  const StepRequest& request_;
  const Balance& now_;
  double scale_;
};

}  // namespace

bool Hurdle::lies_between(const Level& from, const Level& to) const {
  // The heel is still to cross when the sole's centre just has.
  const double way = (to - from).dot(across) < 0 ? -1 : 1;
  const double before = way * (centre - from).dot(across);
  const double after = way * (to - centre).dot(across);
  const Level crossing =
      from + (to - from) * std::clamp(before / (before + after + 1e-9), 0.0, 1.0);
  const Level along(-across.y(), across.x());
  return before > -0.05 && after > 0 &&
         std::abs((crossing - centre).dot(along)) < half_width + kHalfFootWidth;
}

Level resting_place(const FootState& foot) {
  const Level slide = level(foot.velocity) * kSlidingTime;
  return level(foot.centre) + slide * std::min(1.0, kLongestSlide / (slide.norm() + 1e-9));
}

Footsteps plan_footsteps(const Walker& walker, const StepRequest& request) {
  return StepPlanner(walker, request).plan();
}

}  // namespace tumble
