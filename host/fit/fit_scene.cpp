#include "host/fit/fit_scene.h"

#include "host/core/error.h"
#include "host/fit/soles.h"

namespace tumble {

void find_scene(Fit& fit, const Clip& clip, const FitOptions& options) {
  Calibration& read = fit.calibration;
  std::vector<Obstacle>& obstacles = fit.scene.obstacles = options.supports;
  const int room =
      kernel::kMaxObstacles - options.other_shapes - static_cast<int>(obstacles.size());
  if (room < 0) {
    throw InputError("{}: the job gives it {} shapes, over the limit of {}; remove some", clip.path,
                     kernel::kMaxObstacles - room, kernel::kMaxObstacles);
  }
  if (!fit.is_humanoid) {
    return;
  }
  level_soles(fit.ragdoll, fit.motion, fit.scene);
  // Where the floor or the path is in doubt, so would any support be.
  if (options.infers_scene && !read.floor.doubtful && !clip.hints.is_root_pinned) {
    fit.inferred = infer_scene(fit.ragdoll, fit.motion, fit.scene, room, !options.clip.floor);
    obstacles.insert(obstacles.end(), fit.inferred.supports.begin(), fit.inferred.supports.end());
    std::ranges::move(describe(fit.inferred, room, clip.path), std::back_inserter(fit.warnings));
  }
  if (fit.inferred.lift != 0) {
    read.floor = {read.floor.value - fit.inferred.lift / read.metres_per_unit.value,
                  "the lowest footfalls are there"};
  }
}

void raise_to_level(Fit& fit, double level) {
  const Vector lift(0, 0, level);
  if (level == 0) {
    return;
  }
  fit.calibration.floor.value -= level / fit.calibration.metres_per_unit.value;
  fit.scene.floor = level;
  fit.motion.translate(lift);
  if (fit.unplanned_motion) {
    fit.unplanned_motion->translate(lift);
  }
  for (std::vector<Obstacle>* obstacles : {&fit.scene.obstacles, &fit.inferred.supports}) {
    for (Obstacle& obstacle : *obstacles) {
      obstacle.shape.position += lift;
    }
  }
  for (std::vector<PointLoad>& loads : fit.loads.keys) {
    std::ranges::for_each(loads, [&](PointLoad& load) { load.level += level; });
  }
}

}  // namespace tumble
