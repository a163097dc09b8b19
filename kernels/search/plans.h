// Makes plans: noisy samples, least-squares mixes of the samples, and the best plan shifted by a
// knot.
#pragma once

#include "kernels/math/random.h"
#include "kernels/search/errors.h"

namespace tumble::kernel {

// Noise levels, as fractions of that on a limb that bears weight.
inline constexpr float kTrunkNoise = 0.6F;
inline constexpr float kFreeLimbNoise = 0.3F;
inline constexpr float kFreeEndNoise = 0.15F;
// How noise correlates and grows, and how offsets decay, from one knot to the next.
inline constexpr float kNoiseMemory = 0.3F;
inline constexpr float kNoiseGrowth = 0.2F;
inline constexpr float kOffsetDecay = 0.7F;
// The least-squares damping of the first mix, and its ratio from each mix to the next.
inline constexpr float kMinDamping = 0.008F;
inline constexpr float kDampingRatio = 2.5F;

/// Copies a body's part of the plan into a column, with or without noise.
TUMBLE_INLINE void draw_plan(const Workspace& work, int column, int b, bool is_noisy) {
  const Topology& rig = *work.search.batch.rig;
  const Link& link = rig.tree.link[b];
  const Record<float> record = view_record(work.search.count, work.checkpoint());
  const bool bears = (work.task.bearing >> b & 1) != 0;
  const bool is_still = !is_noisy || link.parent < 0 || link.joint == Joint::kFixed;
  const float size = is_still ? 0
                              : work.task.noise * (rig.is_trunk[b]        ? kTrunkNoise
                                                   : bears                ? 1
                                                   : link.first_child < 0 ? kFreeEndNoise
                                                                          : kFreeLimbNoise);
  const Vec3<float> axis = z_axis(record.joint_model[b].child_frame);
  Vec3<float> noise = Vec3<float>::zero();
  for (int knot = -1; knot <= work.search.settings.max_knots; ++knot) {
    if (!is_still && knot > 0 && knot <= work.task.knots) {
      const auto bits = random_bits(work.episode().noise_key, work.task.draw,
                                    (column * kMaxBodies + b) * 256 + knot);
      const Vec3<float> fresh =
          has_axis(link.joint)
              ? axis * triangular(bits.v[0])
              : Vec3<float>{triangular(bits.v[0]), triangular(bits.v[1]), triangular(bits.v[2])};
      noise = madd(fresh, size * madd(static_cast<float>(knot - 1), kNoiseGrowth, 1.0F),
                   noise * float{kNoiseMemory});
    }
    const int row = work.plan_row(knot, b);
    *work.plans.at(row, column) = work.planned(row) + noise.x;
    *work.plans.at(row + 1, column) = work.planned(row + 1) + noise.y;
    *work.plans.at(row + 2, column) = work.planned(row + 2) + noise.z;
  }
}

/// The dot products of newly drawn columns' errors with those of the other columns. Within a block,
/// a product is stored in the row of the lower column. Across blocks it is stored both ways round.
template <class R>
TUMBLE_STAGE void multiply_errors(const Workspace& work, int column) {
  constexpr int kAtOnce = 8;
  const int rows = work.task.knots * SearchSizes::knot_errors(work.search.count.bodies);
  const SearchTask& task = work.task;
  for (int first = 0; first < task.samples && task.is_drawn(column); first += kAtOnce) {
    if (first >= column + kLanes<R> && task.is_drawn(first)) {
      continue;
    }
    const float* errors = work.errors.at(0, column);
    const float* others = work.errors.at(0, first);
    R sums[kAtOnce] = {R(0), R(0), R(0), R(0), R(0), R(0), R(0), R(0)};
    for (int row = 0; row < rows; ++row, errors += kBlock, others += kBlock) {
      const R error = load_lanes<R>(errors);
      TUMBLE_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        sums[i] = madd(error, R(others[i]), sums[i]);
      }
    }
    TUMBLE_UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      store_lanes(sums[i], work.products.at(first + i, column));
      for (int lane = 0; lane < kLanes<R> && first / kBlock != column / kBlock; ++lane) {
        *work.products.at(column + lane, first + i) = get_lane(sums[i], lane);
      }
    }
  }
}

/// Damped least squares. With r the plan's errors and column i of D the change that sample i makes
/// to them, it solves (DᵀD + damping·diag(DᵀD))·w = −Dᵀr by Cholesky's method. Returns w, which is
/// stored in `room` from index 1.
template <class R>
TUMBLE_STAGE R* solve_weights(const Workspace& work, const R& damping, R* room) {
  const int count = work.task.samples;
  const auto product = [&](int low, int high) {
    return *work.products.at(work.sample_column(low), work.sample_column(high));
  };
  R* weights = room;
  // The factor's diagonal is kept inverted.
  const auto row = [&](int i) { return room + count + i * (i - 1) / 2 - 1; };
  for (int i = 1; i < count; ++i) {
    R* current = row(i);
    const float slope = product(0, i) - product(0, 0);
    R right(-slope);
    for (int j = 1; j <= i; ++j) {
      const R* other = row(j);
      R sums[2] = {R(product(j, i) - product(0, j) - slope), R(0)};
      const R floor = madd(abs(sums[0]), damping, R(product(0, 0) * 1e-5F + 1e-12F));
      for (int k = 1; k + 1 < j; k += 2) {
        sums[0] = nmadd(current[k], other[k], sums[0]);
        sums[1] = nmadd(current[k + 1], other[k + 1], sums[1]);
      }
      if (j % 2 == 0) {
        sums[1] = nmadd(current[j - 1], other[j - 1], sums[1]);
      }
      const R sum = sums[0] + sums[1];
      if (j < i) {
        current[j] = sum * other[j];
        right = nmadd(current[j], weights[j], right);
      } else {
        current[i] = R(1) / sqrt(max(sum, R(0)) + floor);
      }
    }
    weights[i] = right * current[i];
  }
  for (int i = count - 1; i > 0; --i) {
    const R* current = row(i);
    weights[i] = weights[i] * current[i];
    for (int j = 1; j < i; ++j) {
      weights[j] = nmadd(current[j], weights[i], weights[j]);
    }
  }
  return weights;
}

/// Makes the mixes from `first` on. Each mix has more damping than the one before.
template <class R>
TUMBLE_STAGE void mix_plans(const Workspace& work, int first, R* room) {
  R damping(0);
  for (int lane = 0; lane < kLanes<R>; ++lane) {
    float of_lane = kMinDamping;
    for (int i = 0; i < first + lane; ++i) {
      of_lane *= kDampingRatio;
    }
    set_lane(damping, lane, of_lane);
  }
  const R* weights = solve_weights(work, damping, room);
  // A body's three rows go together, so that their sums do not wait for each other.
  for (int row = 0; row < work.sizes.plan; row += 3) {
    const auto offset = [&](int sample) {
      const float* x = work.plans.at(row, work.sample_column(sample));
      return Vec3<float>{x[0], x[kBlock], x[2 * kBlock]};
    };
    const Vec3<float> plain = offset(0);
    const bool is_searched =
        row >= work.plan_row(1, 0) && row < work.plan_row(work.task.knots + 1, 0);
    Vec3<R> sum = in_all_lanes<R>(plain);
    for (int i = 1; is_searched && i < work.task.samples; ++i) {
      sum = madd(in_all_lanes<R>(offset(i) - plain), weights[i], sum);
    }
    float* mixes = work.plans.at(row, work.search.settings.samples + first);
    store_lanes(sum.x, mixes);
    store_lanes(sum.y, mixes + kBlock);
    store_lanes(sum.z, mixes + 2 * kBlock);
  }
}

TUMBLE_INLINE SearchReport report_on(const Workspace& work, int before, int column) {
  const auto score = [&](Workspace::Score which, int plan) { return *work.scores.at(which, plan); };
  const auto knots = static_cast<float>(work.task.knots);
  return {score(Workspace::kCost, before) / knots, score(Workspace::kCost, column) / knots,
          score(Workspace::kPoseError, column), score(Workspace::kError, column),
          score(Workspace::kDistance, column)};
}

TUMBLE_INLINE SearchReport keep_best_plan(const Workspace& work) {
  int best = work.task.plan_column;
  for (int column = 0; column < work.search.settings.samples + kMixes; ++column) {
    const bool is_used = column < work.task.samples || column >= work.search.settings.samples;
    const bool is_better = is_used && *work.scores.at(Workspace::kCost, column) <
                                          *work.scores.at(Workspace::kCost, best);
    best = is_better ? column : best;
  }
  for (int row = 0; row < work.sizes.plan; ++row) {
    work.plan()[row] = *work.plans.at(row, best);
  }
  return report_on(work, work.task.plan_column, best);
}

/// Shifts the plan by one knot, for the next checkpoint. Beyond the searched knots, offsets decay.
TUMBLE_INLINE void shift_plan(const Workspace& work) {
  const int knot = work.knot_size();
  float* next = work.plan(1);
  for (int row = 0; row < work.sizes.plan; ++row) {
    next[row] = row < (work.task.knots + 1) * knot ? work.planned(row + knot)
                                                   : next[row - knot] * kOffsetDecay;
  }
}

}  // namespace tumble::kernel
