"""`tumble repair`: from a folder of motion to the same files, simulated."""

import numpy as np
import people
import pytest
from harness import WALK, inspected, run, tumble
from repair import measure

pytestmark = pytest.mark.heavy

QUICK = "--set=planner.effort=0.4"


def test_each_clip_comes_back_in_its_own_form_and_mended(tmp_path, out):
    clips, repaired = tmp_path / "clips", tmp_path / "repaired"
    (clips / "day").mkdir(parents=True)
    run(out, WALK, "--preset=keyframe", "--fps=20", "--duration=1.5")
    tumble("export", out, "--format=smpl", "-o", clips / "day" / "walk.npz")
    walk = dict(np.load(clips / "day" / "walk.npz"))
    joints = people.joints_of(walk["poses"].reshape(30, -1, 3), walk["trans"])[..., [1, 2, 0]]
    # It skates, and bobs through the floor and above it.
    joints += np.c_[np.zeros(30), 0.05 + 0.04 * np.sin(np.arange(30) / 3), np.arange(30) / 100][
        :, None
    ]
    np.save(clips / "generated.npy", joints)

    assert "Repaired 2 of 2 clips" in tumble("repair", clips, "-o", repaired).stdout
    back = np.load(repaired / "day" / "walk.npz")
    assert back["poses"].shape == walk["poses"].shape and back["clip_time"] == 0
    mended = np.load(repaired / "generated.npy")
    assert mended.shape == joints.shape and np.linalg.norm(mended - joints, axis=2).mean() < 0.1
    before, after = (measure(x[:, [7, 8, 10, 11]][..., [2, 0, 1]], 20) for x in (joints, mended))
    assert (
        after["skating"] < 0.3 * before["skating"] and after["floating"] < 0.3 * before["floating"]
    )
    assert after["penetration"] < 1

    (repaired / "generated.npy").unlink()
    tumble("repair", clips, "-o", repaired)
    assert (np.load(repaired / "generated.npy") == mended).all()

    smpl = (repaired / "day" / "walk.npz").read_bytes()
    done = tumble("repair", clips, "-o", repaired, "--format=joints", status=3)
    assert "Repaired 1 of 2" in done.stdout
    assert "walk.npz" in done.stderr and "--overwrite" in done.stderr
    assert (repaired / "day" / "walk.npz").read_bytes() == smpl


def test_a_clip_that_no_body_can_follow_gets_help(tmp_path):
    motion = people.amass(24, rows=40)
    motion["trans"][:, 0] += np.clip(np.arange(40) - 10, 0, 15) * 0.3  # from rest to 9 m/s at once
    np.savez(tmp_path / "flying.npz", **motion)
    done = tumble(
        "repair", tmp_path / "flying.npz", "-o", tmp_path / "repaired", "--set=planner.effort=0.1"
    )
    assert "outside forces help" in done.stderr and "1 with outside forces" in done.stdout
    assert inspected(tmp_path / "repaired" / "flying.npz")["rows"] == 40


def test_no_input_or_other_file_is_replaced(tmp_path):
    (clips := tmp_path / "clips").mkdir()
    np.savez(clips / "a.npz", **people.amass())
    (other := tmp_path / "other").mkdir()
    (other / "a.npz").touch()
    for output, flag, said in (
        (clips, "--overwrite", "would mix"),
        (clips / "inner", "--overwrite", "would mix"),
        (other, "--quiet", "has files in it already"),
    ):
        assert said in tumble("repair", clips, "-o", output, flag, status=2).stderr
    assert [path.name for path in clips.iterdir()] == ["a.npz"]
