#include "host/sim/schedule.h"

#include <algorithm>
#include <cmath>

#include "host/sim/record.h"

namespace tumble {
namespace {

/// An interval is halved while a number strays from its line by more than this share of its size.
constexpr float kStraightness = 0.01F;
constexpr int kMaxHalvings = 4;

class Scheduler {
 public:
  Scheduler(const EpisodeInstance& instance, std::span<const float> drives, int first_slot)
      : instance_(instance), now_(drives.begin(), drives.end()), first_slot_(first_slot) {}

  void add(std::int64_t first, std::int64_t end, int halvings = 0) {
    const std::vector<float> from = numbers(first);
    const std::vector<float> to = end - first > 1 ? numbers(end - 1) : from;
    const auto length = static_cast<float>(std::max<std::int64_t>(end - 1 - first, 1));
    const std::int64_t middle = (first + end) / 2;
    if (halvings < kMaxHalvings && end - first > 2 &&
        !is_straight(from, numbers(middle), to, static_cast<float>(middle - first) / length)) {
      add(first, middle, halvings + 1);
      add(middle, end, halvings + 1);
      return;
    }
    const std::int64_t first_ramp = std::ssize(schedule.ramps);
    for (std::size_t i = 0; i < now_.size(); ++i) {
      if (from[i] != now_[i] || to[i] != from[i]) {
        schedule.ramps.push_back(
            {first_slot_ + static_cast<int>(i), from[i], (to[i] - from[i]) / length});
        // A line's end value is rounded, so NaN forces the next interval to set this number again.
        now_[i] = to[i] == from[i] ? to[i] : NAN;
      }
    }
    if (first_ramp < std::ssize(schedule.ramps)) {
      schedule.intervals.push_back(
          {first, from == to ? first + 1 : end, first_ramp, std::ssize(schedule.ramps)});
    }
  }

  Schedule schedule;

 private:
  std::vector<float> numbers(std::int64_t step) const {
    std::vector<float> all(now_.size());
    fill_drives(instance_.drives_at(step), all.data());
    return all;
  }

  static bool is_straight(const std::vector<float>& from, const std::vector<float>& between,
                          const std::vector<float>& to, float share) {
    for (std::size_t i = 0; i < from.size(); ++i) {
      if (std::abs(from[i] + (to[i] - from[i]) * share - between[i]) >
          kStraightness * (std::abs(from[i]) + std::abs(to[i]))) {
        return false;
      }
    }
    return true;
  }

  const EpisodeInstance& instance_;
  std::vector<float> now_;
  int first_slot_;
};

}  // namespace

std::int64_t Schedule::append(const Schedule& other) {
  const std::int64_t start = std::ssize(intervals);
  const std::int64_t shift = std::ssize(ramps);
  for (const kernel::RampInterval& next : other.intervals) {
    intervals.push_back({next.first, next.end, next.first_ramp + shift, next.end_ramp + shift});
  }
  ramps.insert(ramps.end(), other.ramps.begin(), other.ramps.end());
  return start;
}

Schedule make_schedule(const EpisodeInstance& instance, std::span<const float> drives,
                       int first_slot) {
  Scheduler scheduler(instance, drives, first_slot);
  const std::vector<std::int64_t> breaks = instance.breaks();
  for (std::size_t i = 1; i < breaks.size(); ++i) {
    scheduler.add(breaks[i - 1], breaks[i]);
  }
  return std::move(scheduler.schedule);
}

}  // namespace tumble
