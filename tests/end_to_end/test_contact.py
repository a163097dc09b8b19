"""Soft bodies, soft floors and the foot."""

import numpy as np
import pytest
from harness import ROOT, WALK, episode_bits, read_rigs, rotations, run, tumble
from jobs import BODY
from pytest import approx

SOFT = "contact.soft = true\n"
SPRING = "character.padding = 0.05\ncharacter.contact_stiffness = 8000\n"
MAT = ["--set=floor.stiffness=95e3", "--set=floor.thickness=0.045"]
WEIGHT = 2 * 9.81  # of the ball


def test_a_ball_rests_in_its_padding_and_the_floors_covering_in_series(jobs):
    padded = jobs.ball(SOFT + SPRING)
    assert padded.body_pos[-1, 0, 2] == approx(0.15 - WEIGHT / 8000, abs=1e-5)
    assert padded["episodes/contact_stiffness"][0, 0] == 8000
    covered = jobs.ball("floor.stiffness = 2000\n")
    assert covered.body_pos[-1, 0, 2] == approx(0.1 - WEIGHT / 2000, abs=1e-5)
    both = jobs.ball(SOFT + SPRING + "floor.stiffness = 2000\n")
    assert both.body_pos[-1, 0, 2] == approx(0.15 - WEIGHT / 8000 - WEIGHT / 2000, abs=1e-5)


@pytest.mark.parametrize("rate", [240, 960, 3840])
def test_an_impacts_peak_is_that_of_a_spring_and_a_damper_at_any_step_rate(jobs, rate):
    job = SOFT + SPRING + "character.contact_damping = 60\nstart.lift = 0.2\n"
    peak = jobs.ball(job, "--duration=0.4", rate=rate, fps=rate).ground_force[:, 0, 2].max()
    depth, speed, expected, step = 0, np.sqrt(2 * 9.81 * 0.2), 0, 1e-5
    while speed > 0:
        force = 8000 * depth + 60 * speed
        expected = max(expected, force)
        speed += (WEIGHT - force) / 2 * step
        depth += speed * step
    assert peak == approx(expected, rel=0.1)


@pytest.mark.heavy
def test_a_falls_peak_settles_as_steps_shorten_only_if_the_body_is_soft(out):
    def peak(rate, *args):
        job = ("--preset=drop", "--episodes=16", "--duration=1.3", "--fields=ground_force")
        force = run(out, WALK, *job, f"--fps={rate}", *args)["frames/ground_force"][..., 2]
        return np.median(force.reshape(16, -1).max(1))

    soft = "--set=contact.soft=true"
    assert peak(1920) > 3 * peak(480)
    assert peak(1920, soft) == approx(peak(480, soft), rel=0.25)
    assert peak(1920, soft, *MAT) < 0.7 * peak(1920, soft)


def test_a_soft_walker_stands_as_tall_as_a_hard_one_and_jolts_less(jobs):
    job = "sensors.pelvis = {}\nduration = 3\n"
    hard, soft = (jobs.run(job + text, "--fields=+imu_acc", fps=120) for text in ("", SOFT))
    assert soft.body_pos[:, 0, 2].mean() == approx(hard.body_pos[:, 0, 2].mean(), abs=0.003)
    hard_peak, soft_peak = (np.linalg.norm(own.imu_acc[20:], axis=-1).max() for own in (hard, soft))
    assert soft_peak < 0.8 * hard_peak


def test_a_foot_is_as_long_as_a_persons_and_its_toe_is_raised(jobs):
    rig = jobs.standing("character.height = 1.75", "--preset=keyframe")
    own = rig["shapes/body"] == BODY["left_foot"]
    radius, half = rig["episodes/shape_size"][0, own].T[:2]
    along = rotations(rig["episodes/shape_quat"][0, own]).apply([0, 0, 1]) * half[:, None]
    centre = rig["episodes/shape_pos"][0, own]
    heel, *ball, toe = sorted([*(centre - along), *(centre + along)], key=lambda end: end[0])
    assert toe[0] - heel[0] + 2 * radius[0] == approx(0.152 * 1.75, abs=0.015)
    assert heel[2] == approx(ball[0][2], abs=1e-6) and toe[2] > heel[2] + 0.01


@pytest.mark.parametrize(
    ("setting", "cure"),
    [
        ("bodies.head.padding=0.03", "contact.soft"),
        ("character.contact_stiffness=1e5", "contact.soft"),
        ("floor.thickness=0.05", "floor.stiffness"),
    ],
)
def test_a_setting_of_a_layer_that_is_not_there_is_refused(out, setting, cure):
    assert cure in tumble("run", WALK, "--set", setting, "-o", out, status=2).stderr


def test_a_rig_file_holds_no_padding_and_gives_the_same_character(out, tmp_path):
    rig, job = tmp_path / "rig.toml", ("--set=contact.soft=true", "--duration=0.1")
    tumble("rig", WALK, job[0], "-o", rig)
    fitted, read = run(out, WALK, *job), run(out, WALK, *job, "--rig", rig)
    for name in ("shape_pos", "com_local", "padding"):
        assert read[f"episodes/{name}"] == approx(fitted[f"episodes/{name}"], abs=1e-5), name


def test_box_feet_have_one_name_of_their_own_whatever_rig_joins_them(out, tmp_path):
    boxed = ROOT / "tests" / "fixtures" / "rig-1.toml"
    alone = run(out, WALK, "--rig", boxed, "--duration=0.2")
    (name,) = read_rigs(out)
    assert name.startswith("rig_") and "box" in alone["shapes/type"]
    other = tmp_path / "other.bvh"
    other.write_text(WALK.read_text() + "\n")
    (tmp_path / "job.toml").write_text(
        f'preset = "track"\n[[clips]]\nmatch = "*walk.bvh"\nrig = "{boxed}"\n'
    )
    tumble(
        "run",
        WALK,
        other,
        "--job",
        tmp_path / "job.toml",
        "--duration=0.2",
        "-o",
        out,
        "--overwrite",
    )
    rigs = read_rigs(out)
    assert "box" not in rigs.pop("humanoid")["shapes/type"]
    assert list(rigs) == [name]
    assert list(episode_bits(rigs[name]).values()) == list(episode_bits(alone).values())
