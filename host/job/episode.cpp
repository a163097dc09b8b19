#include "host/job/episode.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "host/core/error.h"
#include "host/core/hash.h"

namespace tumble {
namespace {

constexpr double kPoseDuration = 1;  // s
/// Of a frame. A rounded frame time must not cost a clip its last frame.
constexpr double kFrameTolerance = 0.05;

/// Calls `visit(key, unit, distribution, values)` for each setting that may be random.
template <class AnyDraws, class Visit>
void for_each_draw(const Job& job, AnyDraws& drawn, const Visit& visit) {
  const auto one = [](auto& value) { return std::span(&value, 1); };
  visit("start.phase", "1", job.start.phase, one(drawn.phase));
  visit("start.velocity", "m/s", job.start.velocity, std::span(drawn.velocity.data(), 3));
  visit("start.lift", "m", job.start.lift, one(drawn.lift));
  visit("character.mass_scale", "1", job.character.mass_scale, one(drawn.mass_scale));
  visit("character.strength", "1", job.character.strength, one(drawn.strength));
  visit("character.friction", "1", job.character.friction, one(drawn.friction));
}

}  // namespace

Ragdoll Episode::ragdoll() const {
  Ragdoll varied = source->fit.ragdoll;
  for (Body& body : varied.bodies) {
    body.mass *= drawn.mass_scale;
    body.inertia *= drawn.mass_scale;
    body.damping *= drawn.mass_scale;
    body.kp *= drawn.strength;
    body.kd *= drawn.strength;
    body.torque_cap *= drawn.strength;
  }
  return varied;
}

Episode EpisodeMaker::make(std::shared_ptr<const Source> source, std::int64_t number) const {
  Episode episode;
  episode.number = number;
  constexpr int kSegment = 0;
  episode.id = static_cast<std::int64_t>(
      hash64(fmt::format("{}\n{}{}\n{}\n{}", source->sha256, source->overrides, settings_, number,
                         kSegment)) >>
      1);

  const Dice dice(source->sha256, job_.seed, number);
  for_each_draw(job_, episode.drawn,
                [&](const char* key, const char*, const Distribution& from, std::span<double> to) {
                  for (int i = 0; i < std::ssize(to); ++i) {
                    to[i] = dice.draw(from, key, i);
                  }
                });

  const double clip = source->fit.motion.duration();
  const bool follows = job_.character.state != kernel::Drive::kUnpowered;
  episode.holds_pose = clip * job_.fps + kFrameTolerance < 1;
  // An episode that follows its clip starts early enough to have a frame of it left.
  episode.start_time = episode.drawn.phase * std::max(0.0, clip - (follows ? 1 / job_.fps : 0));
  double length = job_.duration.value_or(episode.holds_pose ? kPoseDuration : clip);
  if (follows && !episode.holds_pose) {
    length = std::min(length, clip - episode.start_time);
  }
  episode.frames = static_cast<int>(std::clamp(length * job_.fps + kFrameTolerance, 1.0, 2e9));
  episode.source = std::move(source);
  return episode;
}

std::vector<DrawnValue> drawn_values(const Job& job, const Draws& drawn) {
  std::vector<DrawnValue> all;
  for_each_draw(job, drawn,
                [&](const char* key, const char* unit, const Distribution& from,
                    std::span<const double> values) {
                  if (from.kind != Distribution::kFixed) {
                    all.push_back({key, unit, {values.begin(), values.end()}});
                  }
                });
  return all;
}

}  // namespace tumble
