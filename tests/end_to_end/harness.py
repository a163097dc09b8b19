"""Runs the program as a user does, and reads what it wrote with h5py."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("TUMBLE_BUILD", "build")
TUMBLE = BUILD / "tumble"
WALK = ROOT / "datasets" / "walk.bvh"
SHARED = ROOT.parent / "shared"
CORPUS = SHARED / "corpus"

needs_shared = pytest.mark.skipif(not CORPUS.is_dir(), reason="../shared is absent")


def tumble(*args, status=0, preset="track", **options):
    """A run that names no preset or job gets `preset`, since most tests need no planner."""
    args = [*map(str, args)]
    names_one = any(arg.startswith(("--preset", "--job", "--replay", "--resume")) for arg in args)
    if preset and args[:1] in (["run"], ["submit"]) and not names_one:
        args.insert(1, f"--preset={preset}")
    done = subprocess.run([TUMBLE, *args], capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == status, done.stderr
    return done


def preloading(folder, source, **macros):
    """The variable that makes a program take the functions of a C file in tests/support."""
    library = folder / f"{source}.so"
    defined = [f"-D{name}={value}" for name, value in macros.items()]
    source = ROOT / "tests" / "support" / source
    subprocess.run(["cc", "-shared", "-fPIC", *defined, source, "-o", library], check=True)
    return {"LD_PRELOAD": str(library)}


def inspected(path, *args):
    return json.loads(tumble("inspect", path, "--json", *args).stdout)


def run(out, *args, status=0):
    """Returns the arrays of the dataset's only rig."""
    tumble("run", *args, "-o", out, "--overwrite", status=status)
    (rig,) = read_rigs(out).values()
    return rig


def read_rigs(path):
    """Each rig's arrays by their paths, such as "frames/body_pos"."""
    rigs = {}
    with h5py.File(path, "r") as file:
        for name, group in file["rigs"].items():
            paths = []
            group.visit(paths.append)
            rigs[name] = {
                path: (group[path].asstr() if group[path].dtype == object else group[path])[()]
                for path in paths
                if isinstance(group[path], h5py.Dataset)
            }
    return rigs


def episode_bits(rig):
    """Each episode's frames as bytes, by its id."""
    rows = zip(rig["episodes/id"], rig["episodes/first"], rig["episodes/length"], strict=True)
    fields = [values for path, values in rig.items() if path.startswith("frames/")]
    return {
        id_: [f[first : first + length].tobytes() for f in fields] for id_, first, length in rows
    }


def rotations(quat):
    return Rotation.from_quat(np.roll(quat.reshape(-1, 4), -1, axis=1))


def degrees_past_limits(rig, rows):
    """For one row of frames in each episode, the worst joint's overshoot."""
    worst = np.zeros(len(rows))
    quat = rig["frames/body_quat"][rows]
    for b, parent in list(enumerate(rig["bodies/parent"]))[1:]:
        frame = rotations(quat[:, parent]) * rotations(rig["episodes/joint_parent_frame"][:, b])
        joint = (
            frame.inv() * rotations(quat[:, b]) * rotations(rig["episodes/joint_child_frame"][:, b])
        )
        *_, z, w = joint.as_quat(canonical=True).T
        twist = 2 * np.arctan2(z, w)
        low, high = rig["episodes/twist_limit"][:, b].T
        worst = np.max([worst, low - twist, twist - high], axis=0)
        if rig["bodies/joint"][b] == "ball":
            swing = (joint * rotations(np.c_[w, 0 * w, 0 * w, z]).inv()).as_rotvec()[:, :2]
            ratio = np.linalg.norm(swing / rig["episodes/swing_limit"][:, b], axis=1)
            worst = np.maximum(
                worst, np.linalg.norm(swing, axis=1) * (1 - 1 / np.maximum(ratio, 1))
            )
    return np.degrees(worst)


def corpus_labels():
    if not CORPUS.is_dir():
        return []
    with (CORPUS / "clips.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def audited(path, most=None, only_rig=None):
    """Asserts that every law holds, and returns each figure over the episodes."""
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(SHARED / "tools"))
    import audit

    rows = audit.audit([path], most=most)
    assert audit.broken(rows) == []
    rows = [row for row in rows if only_rig in (None, row["rig"])]
    return {key: audit.column(rows, key) for row in rows for key in row}
