"""The quality of each preset on real clips, by the independent audit in ../shared."""

import numpy as np
import pytest
from harness import CORPUS, audited, corpus_labels, needs_shared, rotations, run

pytestmark = [needs_shared, pytest.mark.heavy]

ON_FLOOR = [
    CORPUS / row["file"]
    for row in corpus_labels()
    if row["on_floor"] == "yes" and row["file"].startswith(("cmu_mb", "lafan1", "mixamo"))
]


def test_keyframe(out):
    run(out, *ON_FLOOR, "--preset", "keyframe")
    figures = audited(out)
    assert figures["followed"].all() and figures["clip_covered"].min() > 0.98
    assert figures["error_mm"].max() < 12


def test_track(out):
    run(out, *ON_FLOOR, "--preset", "track", "--episodes", 2)
    figures = audited(out)
    assert figures["followed"].all()
    assert figures["error_mm"].mean() < 25
    assert figures["ground_share"].min() > 0.7
    assert figures["floor_depth_mm"].max() < 10
    assert figures["leg_torque_miss_n_m"].mean() < 3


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


def test_drop(out):
    rig = run(out, *ON_FLOOR, "--preset", "drop", "--episodes", -(-4096 // len(ON_FLOOR)))
    assert len(rig["episodes/id"]) >= 4096 and not rig["episodes/status"].any()
    figures = audited(out, most=1024)
    assert np.median(figures["floor_depth_mm"]) < 5 and figures["floor_depth_mm"].max() < 40
    assert np.median(figures["end_speed_m_s"]) < 0.01
    last = rig["episodes/first"] + rig["episodes/length"] - 1
    assert degrees_past_limits(rig, last).max() < 3
    # They end lying down, and not propped up or kneeling.
    assert np.quantile(rig["frames/body_pos"][last, 3, 2], 0.9) < 0.35
