#include "host/sim/reference.h"

#include <algorithm>

namespace tumble {
namespace {

/// `step` counts from the episode's start, and may be negative.
double clip_time(const Job& job, const Episode& episode, std::int64_t step) {
  return episode.start_time +
         (episode.holds_pose ? 0 : static_cast<double>(step) / job.step_rate());
}

Pose pose_at_step(const Job& job, const Episode& episode, std::int64_t step) {
  const Fit& fit = episode.source->fit;
  std::vector<Rotation> local;
  fit.motion.rotations_at(clip_time(job, episode, step), local);
  return pose_bodies(fit.ragdoll, fit.motion.root_at(clip_time(job, episode, step)), local);
}

}  // namespace

StartState start_state(const Job& job, const Episode& episode) {
  // Backward differences, which are what the step's own velocities are.
  const Pose before = pose_at_step(job, episode, -1);
  StartState start{pose_at_step(job, episode, 0), {}};
  start.velocity = (start.pose[0].position - before[0].position) * job.step_rate();
  for (std::size_t b = 0; b < before.size(); ++b) {
    start.spin.emplace_back(
        to_rotation_vector(start.pose[b].rotation * before[b].rotation.conjugate()) *
        job.step_rate());
  }
  if (job.character.state != kernel::Drive::kKeyframed) {
    const double depth = std::max(0.0, -lowest_point(episode.source->fit.ragdoll, start.pose));
    for (Placement& body : start.pose) {
      body.position.z() += depth + episode.drawn.lift;
    }
    start.velocity += Vector(episode.drawn.velocity.data());
  }
  return start;
}

std::size_t reference_size(const Job& job, const Episode& episode) {
  if (job.character.state == kernel::Drive::kUnpowered) {
    return 0;
  }
  const std::size_t steps = static_cast<std::size_t>(episode.frames) * job.steps_per_frame();
  const auto bodies = static_cast<int>(episode.source->fit.ragdoll.bodies.size());
  return (steps + kernel::kReferenceLead) * kernel::reference_width(bodies);
}

void fill_reference(const Job& job, const Episode& episode, std::span<float> rows) {
  const Fit& fit = episode.source->fit;
  const double rate = job.step_rate();
  std::int64_t step = 1 - kernel::kReferenceLead;
  Vector before = fit.motion.root_at(clip_time(job, episode, step - 1));
  std::vector<Rotation> rotations;
  for (auto out = rows.begin(); out != rows.end(); ++step) {
    const double time = clip_time(job, episode, step);
    const Vector root = fit.motion.root_at(time);
    // Differencing floats would lose the velocity of a root that is far from the origin.
    const Vector velocity = (root - before) * rate;
    before = root;
    out = std::transform(root.begin(), root.end(), out, to_float);
    out = std::transform(velocity.begin(), velocity.end(), out, to_float);
    fit.motion.rotations_at(time, rotations);
    for (std::size_t b = 0; b < rotations.size(); ++b) {
      Rotation& own = rotations[b];
      own = b == 0 ? own : rotations[fit.ragdoll.bodies[b].parent] * own;
      *out++ = to_float(own.w());
      out = std::transform(own.coeffs().begin(), own.coeffs().begin() + 3, out, to_float);
    }
  }
}

bool same_reference(const Episode& a, const Episode& b) {
  return a.source == b.source && a.start_time == b.start_time && a.frames == b.frames;
}

}  // namespace tumble
