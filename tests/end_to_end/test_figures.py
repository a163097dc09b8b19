"""The quality of each preset on real clips, by the independent audit in ../shared."""

import numpy as np
import pytest
from harness import (
    CORPUS,
    ROOT,
    WALK,
    audited,
    corpus_labels,
    degrees_past_limits,
    needs_shared,
    run,
)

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


def test_drop(out):
    rig = run(out, *ON_FLOOR, "--preset", "drop", "--episodes", -(-4096 // len(ON_FLOOR)))
    assert len(rig["episodes/id"]) >= 4096 and not rig["episodes/status"].any()
    figures = audited(out, most=1024)
    assert np.median(figures["floor_depth_mm"]) < 5 and figures["floor_depth_mm"].max() < 40
    assert np.median(figures["end_speed_m_s"]) < 0.01
    last = rig["episodes/first"] + rig["episodes/length"] - 1
    assert degrees_past_limits(rig, last).max() < 3
    assert np.degrees(rig["episodes/limit_overshoot"]).max() < 8
    # They end lying down, and not propped up or kneeling.
    assert np.quantile(rig["frames/body_pos"][last, 3, 2], 0.9) < 0.35


ALL_ON_FLOOR = [CORPUS / row["file"] for row in corpus_labels() if row["on_floor"] == "yes"]


def test_push(out):
    rig = run(out, *ALL_ON_FLOOR, "--preset=push", "--episodes=4", "--fields=+reference_pos")
    assert audited(out)["followed"].mean() >= 0.95
    miss = np.linalg.norm(rig["frames/body_pos"] - rig["frames/reference_pos"], axis=-1).max(1)
    shoves = rig["events/name"] == "shove"
    rows = rig["episodes/first"][rig["events/episode"]] + (30 * rig["events/time"]).astype(int)
    assert np.median([miss[row : row + 20].max() for row in rows[shoves]]) > 0.2


def test_fall(out):
    rig = run(out, *ALL_ON_FLOOR, "--preset=fall", "--episodes=8", "--fields=+com_vel,+com_pos")
    assert not audited(out)["failed"].any()
    last = rig["episodes/first"] + rig["episodes/length"] - 1
    assert (rig["frames/com_pos"][last, 2] < 0.3).mean() >= 0.95
    assert (rig["episodes/impact_time"] > 0).mean() >= 0.95


def test_the_switch_to_a_fall_jolts_nothing(out):
    args = (*ON_FLOOR, "--preset=fall", "--episodes=4", "--fps=240", "--duration=3.6")
    rig = run(out, *args, "--set=events.shove.speed=0", "--fields=body_vel")
    change = np.linalg.norm(np.diff(rig["frames/body_vel"], axis=0), axis=-1).mean(1)
    rows = rig["episodes/first"] + np.round(240 * rig["episodes/fall_time"]).astype(int)
    assert (change[rows - 1] - change[rows - 2]).max() < 0.05


@pytest.mark.parametrize(
    "job", sorted(ROOT.glob("datasets/examples/*.toml")), ids=lambda path: path.stem
)
def test_examples(out, job):
    # Planning every clip to its end would take minutes.
    shorter = ["--duration=1"] if job.stem == "body-shapes" else []
    run(out, *ON_FLOOR, "--job", job, "--episodes=2", *shorter)
    assert not audited(out)["failed"].any()


def test_wide_ranges_store_no_nan(out):
    job = ROOT / "bench" / "wide-ranges.toml"
    rig = run(out, WALK, *ON_FLOOR[:3], "--job", job, "--episodes=250")
    assert not rig["episodes/status"].any()
    assert all(np.isfinite(values).all() for values in rig.values() if values.dtype.kind == "f")
