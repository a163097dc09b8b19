"""Tumble's `drop` episodes, stepped by Jolt in the program of jolt_falls.cpp."""

import json
import subprocess
from dataclasses import asdict
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from engine_errors import Rig, Trial
from mujoco_states import first_frames

AS_IN_A_GAME: dict[str, Any] = {"step_rate": 60, "sleep": True}
SETTINGS: dict[str, dict[str, Any]] = {
    # The slop is how far bodies may overlap. Jolt's usual 20 mm would be counted as its error.
    "Jolt, 240 Hz": {"step_rate": 240, "sleep": False, "slop": 0.001},
    "Jolt, 60 Hz with sleep": AS_IN_A_GAME,
    # No longer the same body, but Jolt at its best. Its `Stabilize` evens out the masses, and
    # friction of so many N·m in place of each joint's damper brings sleep sooner.
    "Jolt, 60 Hz, a game's ragdoll": AS_IN_A_GAME | {"stabilize": True, "joint_friction": 2},
}


class JoltScene:
    """Each episode starts from the first frame of Tumble's."""

    def __init__(self, program: Path, model: Path, dataset: Path, episodes: int) -> None:
        """`model` is MuJoCo's, which names the pairs of bodies that never collide."""
        self.program, self.folder, self.rig = program, dataset.parent, Rig(dataset)
        self.library = ""  # its version and options, once it has run
        self.starts = first_frames(dataset, episodes)
        names = self.starts[0].names
        self.excluded = [
            [names.index(pair.attrib[key]) for key in ("body1", "body2")]
            for pair in ElementTree.parse(model).iter("exclude")
        ]

    def time(self, settings: dict[str, Any]) -> Trial:
        frames = self.rig.frames - 1
        scene = settings | {
            "bodies": self.rig.bodies,
            "excluded": self.excluded,
            "gravity": self.rig.gravity,
            "starts": [asdict(start) for start in self.starts],
            "frames": frames,
            "steps_per_frame": round(settings["step_rate"] / self.rig.fps),
        }
        given, taken = self.folder / "jolt.json", self.folder / "jolt.poses"
        given.write_text(json.dumps(scene, default=np.ndarray.tolist))
        said = json.loads(subprocess.check_output([self.program, given, taken]))
        self.library = said["library"]
        poses = np.fromfile(taken, np.float32).reshape(frames, len(self.starts), -1, 7)
        simulated = len(self.starts) * frames / self.rig.fps
        return Trial(simulated / said["seconds"], poses.swapaxes(0, 1).astype(float))
