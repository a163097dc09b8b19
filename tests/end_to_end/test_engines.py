"""The benchmark beside MuJoCo and Jolt."""

import json
import subprocess
import sys

import numpy as np
import pytest
from engine_errors import Rig, stored_poses
from harness import BUILD, ROOT, TUMBLE, WALK, run, tumble
from jolt_scenes import SETTINGS, JoltScene

JOLT = BUILD / "jolt_falls"


def test_errors_from_poses_are_those_that_the_step_reports(out):
    flags = "--preset=drop", "--episodes=4", "--duration=1.5", "--fps=240"
    stored = run(out, WALK, *flags)
    rig, poses = Rig(out), stored_poses(out, 4)
    errors = rig.errors(poses)
    assert errors.joint_gap_mm < 0.01
    assert errors.depth_mm == pytest.approx(1e3 * stored["episodes/floor_depth"].mean(), rel=0.05)
    passed = np.degrees(stored["episodes/limit_overshoot"].mean())
    assert errors.limits_passed_deg == pytest.approx(passed, rel=0.05)
    poses[0, 7, -1, 0] += 0.02
    assert rig.errors(poses).joint_gap_mm == pytest.approx(20 / 4, abs=0.01)


@pytest.mark.heavy
def test_the_comparison_runs(tmp_path):
    command = [sys.executable, ROOT / "bench" / "compare_engines.py", "--tumble", TUMBLE]
    command += ["--episodes=8", "--peer-episodes=1", "--rounds=1", "--json", tmp_path / "a.json"]
    printed = subprocess.check_output([*command, "--jolt", JOLT], text=True)
    presets = json.loads((tmp_path / "a.json").read_text())["presets"]
    drop, track = presets["drop"]["rows"], presets["track"]["rows"]
    for rows in (drop, track):
        assert all(f"| {name} " in printed for name in rows)
        ours, theirs = (rows[name]["simulated_seconds_per_second"] for name in ("Tumble", "MuJoCo"))
        assert rows["MuJoCo"]["ratios"]["Tumble"] == pytest.approx(ours / theirs)
        assert rows["MuJoCo"]["diverged"] == rows["MuJoCo, fastest"]["diverged"] == 0
        assert 0 < rows["MuJoCo"]["depth_mm"] < 60
        assert rows["MuJoCo"]["joint_gap_mm"] < 0.01
    # The peers did the same work: their ragdolls have come to rest, and the walker still walks.
    assert all(row["end_speed"] < 0.1 for row in drop.values())
    assert 0.5 < track["MuJoCo"]["end_speed"] < 2
    assert "Tumble, every step" in drop
    assert (set(SETTINGS) < set(drop)) == JOLT.exists() == ("Jolt is skipped" not in printed)


@pytest.mark.skipif(not JOLT.exists(), reason="Jolt is absent")
def test_jolt_has_the_same_body(out):
    model = out.with_suffix(".xml")
    tumble("rig", WALK, "--set=preset=drop", "-o", model)

    def in_jolt(*flags):
        run(out, WALK, "--preset=drop", "--episodes=4", *flags)
        return JoltScene(JOLT, model, out, 4).time(SETTINGS["Jolt, 240 Hz"]).poses

    flight = in_jolt("--duration=0.5", "--set=start.lift=5")[..., :3]
    ours = stored_poses(out, 4)[..., :3]
    # The pose must change, or this would test only the fall.
    assert np.ptp(ours - ours[:, :, :1], axis=1).max() > 0.1
    assert np.linalg.norm(flight - ours, axis=-1).mean() < 0.005
    at_rest = in_jolt()[:, -2:]
    errors = Rig(out).errors(at_rest)
    assert errors.joint_gap_mm < 2 and errors.depth_mm < 5 and errors.limits_passed_deg < 3
