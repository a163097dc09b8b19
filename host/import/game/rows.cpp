#include "host/import/game/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace tumble::game {
namespace {

// In keys per second. Under the first, keys were set by hand and have no rate. Under the second,
// rows are added between keys unless straight lines join them exactly.
constexpr double kMinRate = 5;
constexpr double kBakedRate = 20;
constexpr double kDefaultRate = 30;
constexpr double kMaxRate = 1000;

constexpr double kTimeRounding = 1e-4;  // s
// A range is stale if it holds less than the first share of the keys, or less than the second and
// also reaches past their end.
constexpr double kStaleShare = 0.25;
constexpr double kStaleOverhangingShare = 0.5;
constexpr double kMinDroppedTime = 0.1;  // s; exporters often leave a key or two outside a range

/// A lone key holds for all time, and says nothing of when that is.
TimeSpan span_of_keys(const Keys& keys, bool only_varying) {
  TimeSpan span;
  for (const Curve& curve : keys.curves) {
    if (curve.times.size() > 1 && (curve.varies || !only_varying)) {
      span = {std::min(span.first, curve.times.front()), std::max(span.last, curve.times.back())};
    }
  }
  return span;
}

double share_of_keys_in(const Keys& keys, const TimeSpan& range) {
  double inside = 0;
  double all = 0;
  for (const Curve& curve : keys.curves) {
    for (const double time : curve.varies ? curve.times : std::vector<double>()) {
      inside += time > range.first - kTimeRounding && time < range.last + kTimeRounding ? 1 : 0;
      all += 1;
    }
  }
  return inside / all;
}

double pose_change(const Keys& keys, double from, double to) {
  double sum = 0;
  for (const Curve& curve : keys.curves) {
    sum += rotation_of(keys.evaluate(curve.node, from))
               .angularDistance(rotation_of(keys.evaluate(curve.node, to)));
  }
  return sum;
}

/// A range is meant if it cuts out one cycle, or if other takes cut other parts of the same keys.
bool is_plainly_meant(const Graph& graph, const Take& take, const Keys& keys,
                      const TimeSpan& range) {
  constexpr double kSeam = 0.1;  // of the change over half a cycle
  return pose_change(keys, range.first, range.last) <
             kSeam * pose_change(keys, range.first, (range.first + range.last) / 2) ||
         std::ranges::any_of(graph.takes, [&](const Take& other) {
           return other.key_count == take.key_count && other.range != take.range;
         });
}

TimeSpan choose_span(const Graph& graph, const Take& take, const Keys& keys,
                     std::optional<bool> uses_range, std::string& doubt) {
  const TimeSpan all = span_of_keys(keys, false);
  if (!take.range || uses_range == false) {
    return all;
  }
  const TimeSpan& range = *take.range;
  const TimeSpan kept{std::clamp(range.first, all.first, all.last),
                      std::clamp(range.last, all.first, all.last)};
  const TimeSpan moving = span_of_keys(keys, true);
  const double dropped = moving.length() - std::max(0.0, std::min(moving.last, range.last) -
                                                             std::max(moving.first, range.first));
  if (uses_range || !(dropped > kMinDroppedTime)) {
    return kept;
  }
  const std::string facts = fmt::format(
      "the take's range is {:.2f} to {:.2f} s, and {:.1f} of its {:.1f} s of keys lie outside it",
      range.first, range.last, dropped, moving.length());
  const bool overhangs = range.length() - kept.length() > kMinDroppedTime;
  const double least = overhangs ? kStaleOverhangingShare : kStaleShare;
  if (!(kept.length() > 0) ||
      (share_of_keys_in(keys, range) < least && !is_plainly_meant(graph, take, keys, kept))) {
    doubt = facts + ", so all the keys are used; set clip.use_take_range to true to keep to it";
    return all;
  }
  doubt = facts + ", and are dropped; set clip.use_take_range to false to use them all";
  return kept;
}

double choose_rate(const Keys& keys) {
  std::vector<double> gaps;
  bool is_linear = true;
  for (const Curve& curve : keys.curves) {
    is_linear = is_linear && (curve.shape == Curve::kLinear || !curve.varies);
    for (std::size_t k = 1; k < curve.times.size(); ++k) {
      if (const double gap = curve.times[k] - curve.times[k - 1]; gap > kTimeRounding) {
        gaps.push_back(gap);
      }
    }
  }
  if (gaps.empty()) {
    return kMaxRate;
  }
  // Times are rounded, so the rate is the mean of all the gaps that are about the usual least.
  const double shortest = quantile(gaps, 0.1);
  const bool is_even =
      std::erase_if(gaps, [&](double gap) { return std::abs(gap / shortest - 1) > 0.3; }) == 0;
  const double rate =
      static_cast<double>(gaps.size()) / std::accumulate(gaps.begin(), gaps.end(), 0.0);
  if (rate < kMinRate) {
    return kDefaultRate;
  }
  return rate < kBakedRate && !(is_linear && is_even) ? rate * std::ceil(kDefaultRate / rate - 0.01)
                                                      : std::min(rate, kMaxRate);
}

}  // namespace

Rows find_rows(const Graph& graph, const Take& take, const Keys& keys,
               std::optional<bool> uses_range) {
  Rows rows;
  // Blender gives a single pose two keys.
  if (std::ranges::none_of(
          keys.curves, [](const Curve& curve) { return curve.varies || curve.times.size() > 2; })) {
    return rows;
  }
  const TimeSpan span = choose_span(graph, take, keys, uses_range, rows.doubt);
  rows.first = span.first;
  if (!(span.length() > kTimeRounding)) {
    return rows;
  }
  const double steps = std::max(1.0, std::round(span.length() * choose_rate(keys)));
  const double rate = steps / span.length();
  rows.count = steps + 1;
  rows.spacing = span.length() / steps;
  rows.frame_time = 1 / (std::abs(std::round(rate) / rate - 1) < 1e-5 ? std::round(rate) : rate);
  rows.has_steps = std::ranges::any_of(keys.curves, [&](const Curve& curve) {
    return curve.varies && curve.shape == Curve::kStep &&
           static_cast<double>(curve.times.size()) < 0.6 * rows.count;
  });
  return rows;
}

}  // namespace tumble::game
