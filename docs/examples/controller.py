"""Steps the simulator with a controller of its own: it follows a clip, and waves.

python controller.py CLIP
"""

import sys

import numpy as np

import tumble
from tumble import features

sim = tumble.Simulator(sys.argv[1], 64, fps=120, fields="+reference_pos,+reference_quat")
arm, hand, head = map(sim.rig.index, ("right_upper_arm", "right_hand", "head"))
position, velocity, goal = sim["body_pos"], sim["body_vel"], sim["reference_pos"]
last_goal, mass = goal.copy(), sim.masses()[..., None]
falls = 0

for frame in range(3 * int(sim.fps)):
    # The motors take the clip's own pose, but for one arm.
    target = features.joint_rotations(sim["reference_quat"], sim.rig.parents)
    wave = -1.1 + 0.3 * np.sin(10 * frame / sim.fps)
    target[:, arm] = features.from_rotation_vector(np.array([wave, 0, 0]))
    sim.set_motor_targets(target)

    # Springs from outside steady the other bodies, but do not hold them up.
    pull = 150 * (goal - position) + 25 * ((goal - last_goal) * sim.fps - velocity)
    pull[:, arm : hand + 1] = 0
    sim.set_forces(mass * pull * [1, 1, 0])
    last_goal = goal.copy()
    sim.step()

    fallen = position[:, 0, 2] < goal[:, 0, 2] - 0.3
    falls += int(fallen.sum())
    if (over := fallen | sim.done).any():
        sim.reset(over)
        last_goal[over], mass = goal[over], sim.masses()[..., None]

print(f"falls: {falls}")
print(f"from the clip: {np.linalg.norm(position - goal, axis=-1)[:, 0].mean():.3f} m")
print(f"hand over head: {(position[:, hand, 2] - position[:, head, 2]).mean():.3f} m")
