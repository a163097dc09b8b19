#include "host/dataset/stored_contacts.h"

#include <algorithm>

#include "host/job/rules.h"
#include "host/model/scene.h"
#include "kernels/episode/contact_rule.h"

namespace tumble {
namespace {

constexpr auto kStoredAsKeyframed = static_cast<std::int64_t>(BodyState::kKeyframed);

/// Each body's least height above the floor or the scene, as [frame][body].
std::vector<double> body_heights(const StoredEpisode& episode, const Ragdoll& ragdoll) {
  Scene scene;
  for (const Shape& shape : episode.scene()) {
    scene.obstacles.push_back({shape});
  }
  const std::vector<FloorPoint> points = floor_points(ragdoll);
  std::vector<double> heights;
  for (const Pose& pose : episode.poses("body")) {
    const std::size_t first = heights.size();
    heights.resize(first + pose.size(), HUGE_VAL);
    for (const FloorPoint& point : points) {
      heights[first + point.body] =
          std::min(heights[first + point.body], scene.height(point, pose));
    }
  }
  return heights;
}

}  // namespace

std::vector<float> derive_contacts(const StoredEpisode& episode) {
  const Ragdoll ragdoll = episode.ragdoll();
  const std::size_t bodies = ragdoll.bodies.size();
  const std::size_t count = bodies * episode.length();
  const bool has_forces = episode.has("frames/ground_force");
  std::vector<std::int64_t> states(bodies, kStoredAsKeyframed);
  std::vector<Vector> forces(count, Vector::Zero());
  if (has_forces) {
    states = episode.read<std::int64_t>("episodes/state");
    forces = episode.vectors("ground_force");
  }
  const bool needs_heights = std::ranges::count(states, kStoredAsKeyframed) > 0;
  const std::vector<double> heights =
      needs_heights ? body_heights(episode, ragdoll) : std::vector(count, HUGE_VAL);
  const double weight = ragdoll.mass() * kEarthGravity;
  std::vector<float> contacts(count);
  for (std::size_t i = 0; i < count; ++i) {
    const bool is_keyframed = states.at(i % bodies) == kStoredAsKeyframed;
    contacts[i] =
        kernel::is_in_contact<double>(forces[i].z(), weight, is_keyframed, heights[i]) ? 1 : 0;
  }
  return contacts;
}

}  // namespace tumble
