"""Runs a job that a test writes out, on the sample walk or on a single ball."""

import re

import numpy as np
from harness import WALK, rotations, run
from takes import chain, walk

BALL = """format = "tumble-rig"
version = 1
kind = "general"
[[body]]
name = "link0"
mass = 2
shapes = [{ type = "sphere", size = [0.1], position = [0, 0, 0] }]
"""
BODY = {"head": 3, "left_hand": 6, "right_hand": 9, "left_foot": 12, "right_foot": 15}
RATES = [120, 240, 480]


class Result:
    """The frames' arrays as attributes, and any array by its path."""

    def __init__(self, arrays, fps):
        self.arrays = arrays
        self.time = np.arange(1, arrays["episodes/length"][0] + 1) / fps

    def __getattr__(self, name):
        return self.arrays[f"frames/{name}"]

    def __getitem__(self, path):
        return self.arrays[path]

    def turned(self, vectors, quat=None):
        """From each body's axes into the world's."""
        quat = self.body_quat if quat is None else quat
        vectors = np.broadcast_to(vectors, (*quat.shape[:-1], 3))
        return rotations(quat).apply(vectors.reshape(-1, 3).copy()).reshape(vectors.shape)

    def miss(self):
        return np.linalg.norm(self.body_pos - self.reference_pos, axis=-1)


class Jobs:
    def __init__(self, folder):
        self.folder = folder

    def run(self, text, *args, clip=WALK, rate=240, fps=60):
        preset = "" if re.search("^ *preset", text, re.MULTILINE) else 'preset = "track"\n'
        (self.folder / "job.toml").write_text(preset + text)
        args = ("--job", self.folder / "job.toml", "--fps", fps, *args)
        rate = f"--set=physics.min_step_rate={rate}"
        return Result(run(self.folder / "job.h5", clip, rate, *args), fps)

    def ball(self, text, *args, **options):
        """Of 2 kg. It starts still, on the floor and unpowered, and stays 2 s."""
        (self.folder / "ball.toml").write_text(BALL)
        options.setdefault("clip", chain(1, rows=1).save(self.folder / "ball.bvh"))
        plain = 'preset = "keyframe"\nduration = 2\nclip.rig = "ball.toml"\n'
        state = [] if "character.state" in text else ["--set=character.state=unpowered"]
        return self.run(plain + text, *state, *args, **options)

    def standing(self, text, *args, **options):
        """On a single pose of the walk."""
        return self.run(text, *args, clip=walk([8]).save(self.folder / "pose.bvh"), **options)


def degrees_between(first, second):
    apart = (rotations(first) * rotations(second).inv()).magnitude()
    return np.degrees(apart).reshape(first.shape[:-1])
