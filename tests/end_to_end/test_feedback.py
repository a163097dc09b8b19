"""A clip is planned once, and feedback carries its other episodes: docs/reference/planner.md."""

import re
import subprocess

import h5py
import numpy as np
import pytest
from folders import episodes
from harness import (
    CORPUS,
    ROOT,
    SHARED,
    TUMBLE,
    WALK,
    audited,
    episode_bits,
    inspected,
    needs_shared,
    read_rigs,
    rotations,
    run,
    tumble,
)
from takes import chain, walk

PLANNED = "--preset=unassisted"
HASTY = "--set=planner.effort=0.3"
ACTIONS = "--fields=+motor_target,+motor_target_vel"
SHAPES = ("--job", ROOT / "datasets/examples/body-shapes.toml")
STRAYS = ("--job", ROOT / "tests/kernels/strays.toml")
RANDOM_START = "--set=start.phase={uniform=[0,1]}"
heavy = pytest.mark.heavy


def assert_true_and_whole(rig, extra_error=0.004):
    assert not rig["episodes/status"].any() and not rig["episodes/assisted"].any()
    assert not rig["frames/assist_force"].any() and not rig["frames/assist_torque"].any()
    error = rig["episodes/tracking_error"]
    assert error.mean() < error[rig["episodes/number"] == 0].mean() + extra_error


def test_a_short_run_is_planned_once_by_default(out, tmp_path):
    """It is small enough for the sanitizers."""
    (tmp_path / "job.toml").write_text("episodes = 3\nduration = 0.1\nplanner.effort = 0.1")
    rig = run(out, WALK, "--job", tmp_path / "job.toml")
    assert rig["episodes/planned_share"].tolist() == [1, 0, 0]
    assert_true_and_whole(rig)
    said = tumble("run", WALK, "--dry-run", "--duration=0.1", preset=None).stdout
    assert 'preset = "unassisted"' in said


@heavy
def test_varied_bodies_follow_the_first_episodes_plan(out):
    rig = run(out, WALK, *SHAPES, "--episodes=96", "--duration=3")
    assert_true_and_whole(rig)
    assert rig["episodes/planned_share"].tolist() == [1] + [0] * 95
    assert np.ptp(rig["episodes/mass"].sum(1)) > 40
    alone = run(out, WALK, *SHAPES, "--episodes=1", "--duration=3")
    assert episode_bits(alone).items() <= episode_bits(rig).items()


@heavy
def test_without_feedback_every_episode_is_planned(out):
    args = (WALK, PLANNED, HASTY, "--episodes=3", "--duration=0.3", "--set=planner.feedback=false")
    assert run(out, *args)["episodes/planned_share"].tolist() == [1, 1, 1]


@heavy
def test_a_stray_is_planned_through_its_spot_and_handed_back(out, tmp_path):
    rig = run(out, WALK, *STRAYS, ACTIONS, "--episodes=16", "--duration=2")
    assert_true_and_whole(rig)
    share = rig["episodes/planned_share"][1:]
    assert (share == 0).sum() > 4 and (share > 0).sum() > 1 and np.median(share[share > 0]) < 0.5

    # No target jumps, not even where the planner and the feedback take over from each other.
    target = rig["frames/motor_target"].reshape(16, -1, 16, 4)
    move = rig["frames/motor_target_vel"].reshape(16, -1, 16, 3)[:, 1:].reshape(-1, 3) / 30
    moved = (rotations(target[:, 1:]) * rotations(target[:, :-1]).inv()).as_rotvec()
    assert np.abs(moved - move).max() < 0.01

    again = run(tmp_path / "again.h5", "--replay", out)
    assert episode_bits(again) == episode_bits(rig)
    np.testing.assert_allclose(again["episodes/planned_share"], rig["episodes/planned_share"])


@heavy
def test_an_episode_depends_on_nothing_but_its_number(out, folder, tmp_path):
    other = walk(slice(20, 60)).save(tmp_path / "other.bvh")
    args = (*STRAYS, HASTY, "--duration=0.8", "--set=start.velocity={normal=[0,0.3],nominal=0}")
    rig = run(out, WALK, *args, "--episodes=12", "--threads=1")
    assert 0 < (rig["episodes/planned_share"][1:] > 0).sum() < 11
    expected = episode_bits(rig)
    more = run(out, other, WALK, *args, "--episodes=13", "--threads=3", "--batch=5")
    assert expected.items() <= episode_bits(more).items()
    for shard in ("1/2", "0/2"):
        tumble("run", WALK, *args, "--episodes=12", "-o", folder, f"--shard={shard}")
    assert {id_: bits for id_, _, bits in episodes(folder)} == expected


@heavy
def test_the_portable_code_learns_the_same_gains(out):
    args = (WALK, *SHAPES, "--episodes=3", "--duration=0.14", "--set=planner.effort=0.1")
    assert episode_bits(run(out, *args, "--simd=portable")) == episode_bits(run(out, *args))


@heavy
def test_random_starts_join_the_plan_part_way_and_replay(out, tmp_path):
    clip = walk(slice(0, 60)).save(tmp_path / "short.bvh")
    rig = run(out, clip, *SHAPES, RANDOM_START, ACTIONS, HASTY, "--episodes=40", "--duration=1")
    assert_true_and_whole(rig, extra_error=0.01)
    share = rig["episodes/planned_share"]
    own = int((share == 1).sum())
    # The first few are planned for themselves, until a plan of the whole clip would pay.
    assert 2 < own < 12 and (share[:own] == 1).all() and not share[own:].any()
    assert len(set(rig["episodes/clip_time"][own:])) > 15
    assert episode_bits(run(tmp_path / "again.h5", "--replay", out)) == episode_bits(rig)


@heavy
def test_subjects_follow_one_plan(out):
    people = ("--set=subjects.young.count=4", "--set=subjects.frail.count=4")
    rig = run(out, WALK, PLANNED, *people, "--episodes=16", "--duration=1.5")
    assert_true_and_whole(rig)
    assert rig["episodes/planned_share"][1:].mean() < 0.05


@heavy
def test_a_general_rig_follows_one_plan(out, tmp_path):
    rig = run(out, chain(4).save(tmp_path / "snake.bvh"), PLANNED, "--episodes=8")
    assert_true_and_whole(rig)
    assert rig["episodes/planned_share"][1:].mean() < 0.05


@heavy
def test_a_stumble_is_carried_until_its_cause(out):
    cause = [f"--set=events.{name}.probability=0" for name in ("trip", "slip")]
    cause += ["--set=events.shove={time=1, speed=0.5}"]
    args = (WALK, "--preset=stumble", *cause, "--set=start.phase=0", "--set=events.end.time=0.4")
    rig = run(out, *args, HASTY, "--episodes=8")
    searched = rig["episodes/planned_share"] * rig["episodes/length"] / 30
    assert searched[0] > 1 and not rig["frames/assist_force"].any()
    assert (searched[-3:] > 0).all() and (searched[-3:] < 0.6).all()


@heavy
def test_where_no_body_can_go_on_the_rest_end_with_the_plan(out, tmp_path):
    take = walk(slice(0, 75))
    take.path[:, 1] += np.interp(np.arange(75), [20, 32], [0, 60])
    args = (take.save(tmp_path / "flying.bvh"), PLANNED, "--set=planner.effort=0.1")
    rig = run(out, *args, "--set=scene.infer=false", "--episodes=10")
    assert (rig["episodes/status"] == 2).all()
    length, share = rig["episodes/length"], rig["episodes/planned_share"]
    assert (share[:4] == 1).all() and share[4:].mean() < 0.3
    assert np.median(length[4:]) >= length[:4].max()


@heavy
def test_weak_first_bodies_do_not_end_the_strong_ones_episodes(out):
    people = ["--set=subjects.weak={count=5, strength=0.01}", "--set=subjects.young.count=1"]
    args = (WALK, PLANNED, *people, "--set=planner.effort=0.1", "--duration=1", "--episodes=6")
    rig = run(out, *args)
    is_young = np.char.startswith(rig["episodes/subject"].astype(str), "young")
    assert not is_young[:4].any() and is_young.any()
    assert ((rig["episodes/status"] == 0) == is_young).all()


@heavy
def test_an_imu_at_240_hz_shows_no_ticks(out):
    rig = run(out, WALK, *SHAPES, "--episodes=6", "--duration=1", "--fps=240", "--fields=imu_acc")
    readings = rig["frames/imu_acc"].reshape(6, 240, 16, 3)[:, :, [0, 2, 5]]
    # A jump in a torque is a jump in the readings. The feedback acts every 8 rows, and the plan's
    # knots are 24 apart.
    jumps = np.linalg.norm(np.diff(readings, axis=1), axis=-1).mean(2)
    assert np.median([jumps[:, 7::24], jumps[:, 15::24]]) < 1.25 * np.median(jumps)
    # A plan with corners at its knots has ten times the usual jump there.
    assert np.median(jumps[:, 23::24]) < 2.5 * np.median(jumps)


@needs_shared
@heavy
@pytest.mark.parametrize(
    "clip", [CORPUS / "cmu_max__102_01_run_turn.bvh", SHARED / "scenes/pfnn__steps_up_down.bvh"]
)
def test_real_clips_on_varied_bodies(out, clip):
    rig = run(out, clip, *SHAPES, "--episodes=32", "--duration=3")
    assert_true_and_whole(rig)
    assert rig["episodes/planned_share"][1:].mean() < 0.02
    assert audited(out, most=4)["peak_torque_n_m"].max() < 500


@heavy
def test_memory_does_not_grow_with_the_policy(out, tmp_path):
    def peak_megabytes(seconds):
        clip = walk([8]).save(tmp_path / "pose.bvh")
        job = [clip, "--episodes=2", f"--duration={seconds}", "--set=planner.effort=0.1"]
        command = ["/usr/bin/time", "-f", "%M", TUMBLE, "run", *job, "--fields=com_pos"]
        done = subprocess.run(
            [*command, "-qo", out, "--overwrite"], capture_output=True, check=True
        )
        assert read_rigs(out)["humanoid"]["episodes/planned_share"][1] < 0.5
        return int(done.stderr.split()[-1]) / 1000

    # The longer one's policy is 10 MB larger, and its planner's arrays grow too.
    assert peak_megabytes(20) < peak_megabytes(4) + 12


def test_a_dataset_says_where_outside_forces_act(out):
    helping = "--set=events.hold={type='state', state='keyframed', time=0, probability=0.5}"
    rig = run(out, WALK, "--preset=drop", helping, "--episodes=12", "--duration=0.1")
    helped = rig["frames/assist_force"].reshape(12, -1).any(1)
    assert 0 < helped.sum() < 12 and (rig["episodes/assisted"] == helped).all()
    assert inspected(out)["rigs"]["humanoid"]["assisted"] == helped.sum()
    assert "not a real body's" in tumble("inspect", out).stdout
    with h5py.File(out) as file:
        for name in ("ground_force", "ground_torque", "motor_torque"):
            assert "episodes/assisted" in file[f"rigs/humanoid/frames/{name}"].attrs["description"]

    twisted = ("--set=controller.position_strength=0", "--set=controller.velocity_strength=0")
    assert run(out, WALK, "--preset=track", *twisted, "--duration=0.1")["episodes/assisted"].all()

    assert not run(out, WALK, "--preset=drop", "--duration=0.1")["episodes/assisted"].any()
    assert "not a real body's" not in tumble("inspect", out).stdout
    with h5py.File(out) as file:
        assert "assisted" not in file["rigs/humanoid/frames/ground_force"].attrs["description"]


def test_an_older_datasets_assistance_is_told_from_its_job():
    (rig,) = inspected(ROOT / "tests/fixtures/format-1.h5")["rigs"].values()
    assert rig["assisted"] == rig["episodes"] > 0


@heavy
def test_actions_of_physics_version_4_are_planned_again_and_say_so(out):
    stored = ROOT / "tests/fixtures/actions-4.h5"
    done = tumble("run", "--replay", stored, WALK, "-o", out)
    assert "physics version 4" in done.stderr
    now, then = (read_rigs(path)["humanoid"]["frames/body_pos"] for path in (out, stored))
    assert np.linalg.norm(now - then, axis=2).mean() < 0.02


@heavy
def test_a_planner_that_has_outside_help_foresees_it(out):
    """The stored motion is the one that was planned only if both had the same help."""
    helped = ("--set=controller.position_strength=20", "--set=controller.velocity_strength=3")
    rig = run(out, WALK, PLANNED, *helped, "--episodes=2", "--duration=2.5")
    assert rig["episodes/assisted"].all() and rig["episodes/planned_share"].all()
    assert rig["episodes/tracking_error"].max() < 0.025


def test_a_dry_run_estimates_the_time():
    def seconds(*args):
        said = tumble("run", WALK, "--dry-run", "--threads=1", "--duration=1", *args).stdout
        text = re.search(r"# about (.*) with 1 thread", said)[1]
        units = {"h": 3600, "min": 60, "s": 1}
        return sum(float(n) * units[unit] for n, unit in re.findall(r"([\d.]+) (\w+)", text))

    each_planned = seconds(PLANNED, "--episodes=100000", "--set=planner.feedback=false")
    assert each_planned > 20 * seconds(PLANNED, "--episodes=100000") > 0
