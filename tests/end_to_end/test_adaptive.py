"""Limp bodies take fewer steps as they slow, and sleep, at no cost to their physics."""

import json

import limp
import numpy as np
import pytest
from game_rigs import HOOVES, POLES, Gltf, horse
from harness import CORPUS, ROOT, WALK, episode_bits, needs_shared, rotations, run, tumble

DROP = (WALK, "--preset=drop")
EVERY_STEP = "--set=physics.adaptive=false"


def by_episode(rig, field):
    return rig[f"frames/{field}"].reshape(
        len(rig["episodes/id"]), -1, *rig[f"frames/{field}"].shape[1:]
    )


def sleeps(rig):
    """In each frame of each episode."""
    return ~by_episode(rig, "body_vel").any((2, 3))


@pytest.mark.heavy
def test_constraints_hold_as_well_as_at_a_fixed_rate(out, tmp_path):
    """The bounds are what a fixed rate with no subtree sizing gives on these falls."""
    bounds = {
        "depth_mm": [1.272, 4.399, 6.045],
        "limits_deg": [1.79, 3.666, 3.921],
        "overlap_mm": [2.269, 11.667, 15.519],
        "past_friction_pct": [0.098, 0.229, 0.267],
        "end_speed_mm_s": [2.189, 65.113, 161.025],
    }
    tumble("rig", WALK, "-o", tmp_path / "rig.toml")
    figures = limp.measure(run(out, *DROP, "--episodes=512"), tmp_path / "rig.toml")
    for name, bound in bounds.items():
        assert (limp.spread(figures[name]) <= bound).all(), name


def test_falls_end_asleep_under_their_weight_and_their_sensors_read_gravity(out):
    rig = run(out, *DROP, "--episodes=8", "--duration=6", "--fields=+imu_acc,+imu_gyro")
    asleep = sleeps(rig)
    assert asleep[:, -1].all() and not asleep[:, :15].any()
    borne = by_episode(rig, "ground_force").sum(2)[asleep] / rig["episodes/mass"][0].sum()
    assert np.abs(borne - [0, 0, 9.81]).max() < 0.1
    up = rotations(by_episode(rig, "body_quat")[asleep]).inv().apply([0, 0, 9.81])
    assert np.abs(by_episode(rig, "imu_acc")[asleep].reshape(-1, 3) - up).max() < 1e-4
    assert not by_episode(rig, "imu_gyro")[asleep].any()


def test_with_every_step_taken_nothing_sleeps_and_the_fall_begins_alike(out):
    args = (*DROP, "--episodes=4", "--duration=5", "--set=start.velocity=[4,0,0]")
    adaptive, fixed = run(out, *args), run(out, *args, EVERY_STEP)
    assert sleeps(adaptive).any() and not sleeps(fixed).any()
    assert (by_episode(adaptive, "body_pos") == by_episode(fixed, "body_pos"))[:, :8].all()


@pytest.mark.parametrize(
    "event",
    [
        "type='impulse', bodies='chest', speed=1",
        "type='force', bodies='left_hand', force=60, elevation=90",
        "type='state', state='powered'",
        "type='state', state='keyframed'",
    ],
)
def test_any_event_wakes_a_sleeper(out, event):
    settings = (f"--set=events.stir={{time=4.5, {event}}}", "--set=reference.lost_distance=1000")
    asleep = sleeps(run(out, *DROP, "--set=start.phase=0", "--duration=4.7", *settings))[0]
    assert asleep[125:134].all() and not asleep[135:].any()


@pytest.mark.parametrize(
    "job",
    [
        ("--preset=fall", "--set=reflexes.enabled=true", "--set=events.end.time=8"),
        ("--job", ROOT / "tests/end_to_end/clutter.toml", "--duration=5"),
    ],
    ids=["reflexes", "scene"],
)
def test_it_sleeps_with_reflexes_and_in_scenes_and_no_split_changes_the_bits(out, job):
    args = (WALK, *job, "--episodes=9", "--fields=+motor_target,+reference_pos,+imu_acc")
    rig = run(out, *args)
    last = rig["episodes/first"] + rig["episodes/length"] - 1
    assert (~rig["frames/body_vel"][last].any((1, 2))).sum() >= 5
    assert episode_bits(run(out, *args, "--batch=2", "--threads=2")) == episode_bits(rig)


@pytest.mark.heavy
@pytest.mark.parametrize("animal", ["horse", pytest.param("elephant", marks=needs_shared)])
def test_large_animals_come_to_rest(tmp_path, out, animal):
    clip = CORPUS / "truebones__elephant.bvh"
    if animal == "horse":
        take, radii = horse()
        clip = Gltf({"a": take}, radii, HOOVES, POLES).save(tmp_path / "a.glb")
    assert (
        sleeps(run(out, clip, "--preset=drop", "--episodes=16", "--duration=8"))[:, -1].sum() >= 15
    )


def test_the_benchmark_counts_only_the_steps_that_were_taken():
    said = tumble("bench", "--preset=drop", "--preset=track", "--episodes=8", "--no-file", "--json")
    drop, track = (
        row["steps_per_second"] / row["simulated_seconds_per_second"]
        for row in json.loads(said.stdout)["runs"]
    )
    assert 30 < drop < 120 and track == pytest.approx(240)
