#include "host/planner/upsets.h"

#include <cmath>

namespace tumble {
namespace {

constexpr double kSlightPush = 0.15;  // m/s of the whole character; a weaker push is no upset

bool is_upsetting(const Job& job, const CharacterInstance& character,
                  const EpisodeInstance::Effect& effect) {
  const double impulse =
      effect.force.norm() * static_cast<double>(effect.event.steps) / job.step_rate();
  return effect.event.rule->is_push() ? impulse > kSlightPush * character.ragdoll.mass()
                                      : effect.event.rule->is_disturbance();
}

}  // namespace

Upsets::Upsets(const Job& job, const EpisodeInstance& instance) {
  const double reaction = job.recovers() ? instance.character().reaction_time : 0;
  for (const EpisodeInstance::Effect& effect : instance.effects()) {
    const Event& event = effect.event;
    const auto frame = static_cast<int>(event.step / job.steps_per_frame());
    if (event.rule->type == EventRule::kHalt) {
      halt_ = std::min(halt_, frame);
    } else if (is_upsetting(job, instance.character(), effect)) {
      const double felt =
          (static_cast<double>(event.step + 1) / job.step_rate() + reaction) * job.fps;
      all_.push_back(
          {frame + 1, static_cast<int>(std::ceil(felt - 1e-6)),
           event.rule->type == EventRule::kTrip ? std::uint64_t{1} << effect.obstacle : 0});
    }
  }
}

bool Upsets::is_unaware(int frame) const {
  return std::ranges::any_of(
      all_, [&](const Upset& upset) { return upset.begun <= frame && frame < upset.felt; });
}

bool Upsets::any_due(int frame, int last) const {
  return std::ranges::any_of(
      all_, [&](const Upset& upset) { return frame < upset.begun && upset.begun <= last; });
}

int Upsets::next_felt(int frame) const {
  const auto next = std::ranges::upper_bound(all_, frame, {}, &Upset::felt);
  return next == all_.end() ? INT32_MAX : next->felt;
}

std::uint64_t Upsets::obstacles(int frame, bool are_felt) const {
  std::uint64_t bits = 0;
  for (const Upset& upset : all_) {
    bits |= (frame >= upset.felt) == are_felt ? upset.obstacle : 0;
  }
  return bits;
}

}  // namespace tumble
