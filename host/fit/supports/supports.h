// Infers the steps, ramps and seats that a person's motion was captured on.
// docs/reference/scenes.md has the method.
#pragma once

#include <tuple>

#include "host/model/scene.h"

namespace tumble {

struct InferredScene {
  std::vector<Obstacle> supports;
  std::vector<std::string> reasons;  // for each support
  std::vector<Unsupported> unsupported;
  double lift = 0;  // by which the motion was raised, to put its lowest footfalls on the floor
};

/// Finds the supports that a humanoid's motion needs besides the `known` ones, up to `max_count`.
/// It returns the ragdoll and the motion too, since it may level the soles, and if `may_lift` move
/// the motion up or down.
std::tuple<Ragdoll, Trajectory, InferredScene> infer_scene(Ragdoll human, Trajectory motion,
                                                           const Scene& known, int max_count,
                                                           bool may_lift);

/// Warnings of what is left unsupported. `max_count` is as it was for `infer_scene`.
std::vector<std::string> describe(const InferredScene& inferred, int max_count,
                                  const std::string& path);

bool has_slopes(const Scene& scene);

/// The fit takes a planted foot to be level. This turns each foot in its ankle, so that on average
/// it lies flat on the scene's slopes instead.
std::pair<Ragdoll, Trajectory> with_level_soles(Ragdoll human, const Trajectory& motion,
                                                const Scene& scene);

}  // namespace tumble
