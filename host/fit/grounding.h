// Adapts a motion so that a simulated body can follow it on a solid floor.
//
// In a capture the floor slopes, a rigid foot digs in where real toes bend, and a swinging foot
// skims the ground. A simulated foot catches on each of these, friction holds it where it landed,
// and the character trips.
#pragma once

#include "host/analysis/ground_loads.h"
#include "host/motion/trajectory.h"

namespace tumble {

/// Levels the motion gradually onto the floor and the scene's supports. Then bends it as little as
/// possible, so that a planted foot or hand is on the floor, no shape is below it, and any shape
/// that sweeps along it is `clearance` metres above.
Trajectory grounded(const Ragdoll& ragdoll, const Trajectory& motion, const Scene& scene,
                    double clearance);

/// The same, where the loads are known. They say which points are planted, how far each presses
/// into its padding, and when a foot must be let down to land.
Trajectory grounded(const Ragdoll& ragdoll, const Trajectory& motion, const Scene& scene,
                    double clearance, const GroundLoads& loads);

}  // namespace tumble
