"""The guesses about a clip, their overrides, and the limits on its size."""

import json
import resource

import numpy as np
import pytest
from harness import WALK, inspected, read_rigs, run, tumble
from scipy.spatial.transform import Rotation
from takes import END, about, chain, lying, walk


def in_place():
    take = walk()
    take.path[:, [0, 2]] = 0
    return take


@pytest.mark.parametrize(
    ("take", "pelvis_height"),
    [(in_place(), 0.95), (lying(), 0.12), (walk([7]), 0.95), (walk().scale(0.0437), 0.93)],
    ids=["in place", "lying", "one pose", "arbitrary scale"],
)
def test_hard_clips_stand_on_the_floor_at_a_human_size(out, tmp_path, take, pelvis_height):
    rig = run(out, take.save(tmp_path / "clip.bvh"))
    assert rig["clips/up"].tolist() == ["y"] and len(rig["bodies/name"]) == 16
    assert not rig["episodes/status"].any()
    assert rig["frames/body_pos"][:, 0, 2].mean() == pytest.approx(pelvis_height, abs=0.08)
    weight = 9.81 * rig["episodes/mass"].sum()
    assert rig["frames/ground_force"][10:, :, 2].sum(1).mean() > 0.4 * weight


def test_an_inserted_t_pose_is_dropped(tmp_path):
    take = walk([0, *range(45)])
    for joint in take.joints:
        joint.turn = Rotation.concatenate([Rotation.identity(), joint.turn[1:]])
    assert inspected(take.save(tmp_path / "clip.bvh"))["first_row"] == 1


def turned(name, rows):
    take = walk()
    degrees = np.zeros(45)
    degrees[rows] = 110
    take[name].turn = take[name].turn * about("z", degrees)
    return take


def shifted(rows):
    take = walk()
    take.path[rows] += [300, 0, 150]
    return take


@pytest.mark.parametrize(
    ("take", "kind", "bone"),
    [
        (turned("LeftUpLeg", [20]), "spike", "LeftUpLeg"),
        (turned("RightArm", slice(20, None)), "snap", "RightArm"),
        (shifted([20]), "spike", "Hips"),
        (shifted(slice(20, None)), "teleport", "Hips"),
    ],
)
def test_glitches_are_reported_and_throw_nobody(out, tmp_path, take, kind, bone):
    clip = take.save(tmp_path / "clip.bvh")
    assert inspected(clip)["glitches"] == [{"kind": kind, "bone": bone, "row": 20}]
    said = tumble("run", clip, "-o", out).stderr
    assert said.count("warning") == 1 and bone in said
    rig = read_rigs(out)["humanoid"]
    assert (rig["clips/glitches"][0], rig["episodes/status"][0]) == (1, 0)
    assert np.linalg.norm(rig["frames/body_vel"][:, 0], axis=-1).max() < 2
    assert inspected(clip, "--set", "clip.repair_glitches=false")["glitches"] == []


def test_each_guess_can_be_overruled_for_a_pattern_and_is_recorded(out, tmp_path):
    for name in ("odd_1.bvh", "plain.bvh"):
        walk().save(tmp_path / name)
    (tmp_path / "job.toml").write_text(
        'preset = "keyframe"\ninputs = "."\n[clip]\nlast_row = 40\n'
        '[[clips]]\nmatch = "odd_*"\nmetres_per_unit = 0.02\nup = "-y"\nfloor = -300\n'
        'frame_rate = 15\nfirst_row = 10\nposition_rule = "add"\nbones.head = "Head"\n'
    )
    rig = run(out, "--job", tmp_path / "job.toml")
    assert rig["clips/metres_per_unit"].tolist() == [0.02, 0.01]
    assert rig["clips/up"].tolist() == ["-y", "y"]
    assert rig["clips/position_rule"].tolist() == ["add", "replace"]
    assert rig["clips/bone"][:, 3].tolist() == ["Head", "Neck"]
    assert rig["episodes/length"].tolist() == [60, 40]
    assert rig["episodes/clip_time"][0] == pytest.approx(10 / 15 + 1 / 30)
    assert rig["frames/body_pos"][0, 0, 2] == pytest.approx(0.02 * (300 - 95), abs=0.1)
    assert "floor = -300" in rig["clips/overrides"][0]


@pytest.mark.parametrize(
    ("setting", "cure"),
    [
        ("clip.bones.head=Haed", "Head"),
        ("clip.bones.haed=Head", "the nearest is head"),
        ("clip.first_row=999", "the last row is 150"),
        ("clip.metres_per_unit=10", "correct clip.metres_per_unit"),
        ("clip.upp=z", "the nearest is clip.up"),
    ],
)
def test_a_wrong_override_is_refused_with_its_cure(setting, cure):
    assert cure in tumble("inspect", WALK, "--set", setting, status=2).stderr


def test_inspect_gives_a_reason_for_each_guess_and_a_body_for_each_bone():
    told = json.loads(tumble("inspect", WALK, "--json").stdout)
    assert all(told["reasons"][key] for key in ("rig", "up", "metres_per_unit", "floor"))
    assert {bone["name"]: bone["body"] for bone in told["bones"]}["LeftToe"] == "left_foot"


def star(bones):
    take = chain(1, rows=2)
    for i in range(bones - 1):
        take.add(f"ray{i}", take.joints[0], [np.cos(i) * 50, i % 7, np.sin(i) * 50])
    take.joints = [joint for joint in take.joints if joint.name != END]
    return take


@pytest.mark.heavy
@pytest.mark.parametrize("limit", ["1,024", "256", "4 GiB"])
def test_limits_are_refused_in_little_memory_and_processor_time(tmp_path, limit):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (1, 1))

    clip = {"1,024": star(1025), "256": chain(257, 2), "4 GiB": walk()}[limit]
    clip = clip.save(tmp_path / "large.bvh")
    if limit == "4 GiB":
        with clip.open("ab") as file:
            file.truncate((4 << 30) + 1)
    said = tumble("run", clip, "-o", tmp_path / "out.h5", status=2, preexec_fn=cap).stderr
    clip.unlink()
    assert f"limit of {limit}" in said


@pytest.mark.parametrize("take", [star(1024), chain(255, 4, 1)], ids=["wide", "deep"])
def test_the_largest_skeletons_merge_into_64_bodies(out, tmp_path, take):
    rig = run(out, take.save(tmp_path / "large.bvh"), "--preset", "drop", "--duration", 0.2)
    assert 1 <= len(rig["bodies/name"]) <= 64
