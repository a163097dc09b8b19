"""Planned forces beside those that force plates measured. docs/results.md has the method."""

import json
import sys

import numpy as np
import pytest
from harness import SHARED, TUMBLE, needs_shared, read_rigs, rotations, run

pytestmark = [needs_shared, pytest.mark.heavy]

# A little above what is reached: % of body weight, mm and N m/kg.
LIMITS = {
    "walk_rajagopal": {
        "vertical": 5.5,
        "fore_aft": 2.2,
        "cop_mm": 23,
        "hip": 0.16,
        "knee": 0.11,
        "ankle": 0.11,
    },
    "walk_gait2354": {
        "vertical": 6,
        "fore_aft": 2.2,
        "cop_mm": 27,
        "hip": 0.17,
        "knee": 0.16,
        "ankle": 0.17,
    },
    "run_hamner_2ms": {"vertical": 7.5, "fore_aft": 3.3},
    "jump_opencapU": {"vertical": 12},
    "squat_opencap4": {"vertical": 3},
}


@pytest.mark.parametrize("trial", LIMITS)
def test_a_trial_matches_its_plates(tmp_path, trial):
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(SHARED / "tools"))
    import plates

    figures = plates.measure(TUMBLE, tmp_path, trial)[trial]
    assert figures["followed"] > 0.99 and figures["assist"] == 0
    assert {key: figures[key] for key, limit in LIMITS[trial].items() if figures[key] > limit} == {}
    if trial.startswith("walk"):
        assert_feet_roll(read_rigs(tmp_path / f"{trial}.h5")["humanoid"])


def assert_feet_roll(rig):
    """In each whole stance, the pressure moves from the heel, along the middle, to the ball."""
    for foot in (12, 15):
        force, torque = (rig[f"frames/ground_{name}"][:, foot] for name in ("force", "torque"))
        ankle = rig["frames/body_pos"][:, foot]
        is_loaded = force[:, 2] > 0.2 * 9.81 * rig["episodes/mass"].sum()
        moment = torque + np.cross(ankle * [0, 0, 1], force)
        centre = np.cross([0, 0, 1], moment) / np.maximum(force[:, 2:], 1) - ankle * [0, 0, 1]
        local = rotations(rig["frames/body_quat"][:, foot]).inv().apply(centre)
        stances = np.split(np.arange(len(force)), np.flatnonzero(np.diff(is_loaded)) + 1)[1:-1]
        stances = [rows for rows in stances if is_loaded[rows[0]] and len(rows) > 30]
        assert stances
        for rows in stances:
            ahead, aside = local[rows, :2].T
            assert ahead[0] < 0 and ahead[-1] > 0.13
            assert ((ahead > 0.02) & (ahead < 0.12)).mean() > 0.25
            assert np.median(np.abs(aside)) < 0.022


def test_someone_who_stands_starts_in_balance(out):
    trial = "squat_opencap4"
    mass = json.loads((SHARED / "plates" / trial / "trial.json").read_text())["mass"]
    job = ("--preset=unassisted", "--fps=120", "--duration=0.3", f"--set=character.mass={mass}")
    force = run(out, SHARED / "plates" / trial / "clip.bvh", *job)["frames/ground_force"]
    load = force[..., 2].sum(1) / (9.81 * mass)
    assert load.min() > 0.85 and load.max() < 1.1
