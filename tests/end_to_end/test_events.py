"""Each kind of event, their timing, and the labels that they leave."""

import numpy as np
import pytest
from jobs import BODY, RATES
from pytest import approx

each_rate = pytest.mark.parametrize("rate", RATES)
FLOATING = "physics.gravity = 0\nstart.lift = 5\n"
HELD = 'clip.floor = -500\nreference.lost_distance = 99\ncharacter.state = "powered"\n'


@each_rate
def test_an_impulse_and_a_lasting_force(jobs, rate):
    got = jobs.ball(
        FLOATING + 'events.hit = { type = "impulse", time = 0.5, impulse = 3, direction = 90 }\n'
        'events.wind = { type = "force", time = 1, duration = 0.5, force = 8, elevation = 90 }',
        rate=rate,
    )
    assert got.body_vel[:, 0, 1] == approx(1.5 * (got.time > 0.501), abs=1e-4)
    assert got.body_vel[:, 0, 2] == approx(4 * np.clip(got.time - 1, 0, 0.5), abs=1e-3)
    assert got["events/name"].tolist() == ["hit", "wind"] and got["events/time"].tolist() == [
        0.5,
        1,
    ]
    assert got["events/impulse"] == approx(np.array([[0, 3, 0], [0, 0, 4]]), abs=1e-6)
    assert got.push_force.sum(axis=(0, 1)) / 60 == approx([0, 3, 4], abs=1e-4)


def test_a_direction_is_from_where_the_character_faces(jobs):
    got = jobs.run(
        'start.heading = 90\nevents.hit = { type = "impulse", speed = 0.5, bodies = "head" }'
    )
    assert got["events/impulse"][0] == approx([0, 36, 0], abs=4)
    assert got["events/body"].tolist() == [BODY["head"]]


@each_rate
def test_a_state_fades_and_comes_back(jobs, rate):
    got = jobs.ball(
        HELD + "controller = { position_strength = 1e6, max_force = 0 }\n"
        'events.off = { type = "state", state = "unpowered", time = 0.5, '
        "duration = 0.3, recovery = 1 }",
        rate=rate,
    )
    assert np.abs(got.assist_force[30:48]).max() == 0
    assert got.body_vel[47, 0, 2] == approx(-0.3 * 9.81, abs=1e-2)
    assert got.body_pos[-1, 0, 2] == approx(got.body_pos[29, 0, 2], abs=1e-3)
    assert got["episodes/fall_time"][0] == -1


@each_rate
@pytest.mark.parametrize(
    ("event", "times", "shares"),
    [
        ('type = "state", state = "unpowered", fade = 1', [0.5, 1.5], [1, 0]),
        ('type = "profile", profile = "half", fade = 0.5', [0.5, 1], [1, 0.5]),
        ('type = "strength", strength = 2, fade = 1', [0.5, 1.5], [1, 2]),
        ('type = "strength", curve = [[0.5, 0.2], [1, 0.6]]', [0.5, 1, 1.5], [1, 0.2, 0.6]),
    ],
)
def test_a_damper_follows_each_kind_of_fade(jobs, rate, event, times, shares):
    got = jobs.ball(
        HELD
        + "physics.gravity = 0\nstart.velocity = [1, 0, 0]\ncontroller.velocity_strength = 0.4\n"
        f"profiles.half.velocity_strength = 0.2\nevents.change = {{ time = 0.5, {event} }}",
        rate=rate,
    )
    share = -got.assist_force[:, 0, 0] / (2 * 0.4 * got.body_vel[:, 0, 0])
    assert share == approx(np.interp(got.time - 1 / 120, times, shares), abs=0.015)


@each_rate
def test_a_limp_body_fades_into_keyframed_with_no_jolt(jobs, rate):
    got = jobs.run(
        'bodies.arms.state = "unpowered"\nfields = ["+reference_pos"]\n'
        'events.take = { type = "state", state = "keyframed", time = 1, fade = 0.5 }',
        rate=rate,
    )
    assert got.miss()[:60].max() > 0.1 and got.miss()[95:].max() < 0.002
    assert np.linalg.norm(np.diff(got.body_vel[59:], axis=0), axis=-1).max() < 1.5


@each_rate
def test_a_slip(jobs, rate):
    got = jobs.ball(
        "start.velocity = [9, 0, 0]\ncharacter.friction = 0.1\n"
        'events.ice = { type = "friction", friction = 0, time = 0.5, duration = 0.5 }\n'
        'events.mat = { type = "friction", friction = 0.2, time = 1.5 }',
        rate=rate,
    )
    braking = -np.diff(got.body_vel[[0, 29, 59, 89, 119], 0, 0]) / (0.5 * 9.81)
    assert braking == approx([0.1, 0, 0.1, 0.2], abs=0.005)
    assert got["episodes/friction"][0, 0] == approx(0.2)


def test_repeats_chances_and_followers(jobs):
    got = jobs.run(
        '[events.hit]\ntype = "impulse"\nbodies = "arms"\nimpulse = { uniform = [1, 2] }\n'
        "time = 0.25\nrepeat = 0.5\nprobability = 0.7\n"
        '[events.limp]\ntype = "strength"\nstrength = 0.5\nafter = "hit"\ntime = 0.1\n'
        'bodies = "struck"\nduration = 0.1',
        "--episodes=40",
        "--duration=2",
    )
    hit, limp = (got["events/name"] == name for name in ("hit", "limp"))
    assert 95 < hit.sum() < 130 and set(got["events/time"][hit]) == {0.25, 0.75, 1.25, 1.75}
    assert set(got["events/body"]) == set(range(4, 10))
    assert got["events/time"][limp] == approx(got["events/time"][hit] + 0.1)
    assert (got["events/body"][limp] == got["events/body"][hit]).all()
    sizes = np.linalg.norm(got["events/impulse"][hit], axis=-1)
    first = got["events/time"][hit] == 0.25
    drawn = got["episodes/drawn/events.hit.impulse"]
    assert sizes[first] == approx(drawn[got["events/episode"][hit][first]])
    assert len(set(sizes.round(6))) > 0.95 * len(sizes)


def test_labels_of_a_drop(jobs):
    got = jobs.ball("start.lift = 1.226")
    assert got["episodes/fall_time"][0] == 0
    assert got["episodes/impact_time"][0] == approx(0.5, abs=1 / 59)
    assert 0.5 <= got["episodes/rest_time"][0] < 0.6
    got = jobs.ball(FLOATING + "start.velocity = 1")
    assert got["episodes/impact_time"][0] == got["episodes/rest_time"][0] == -1


def test_a_fall_runs_three_seconds_more_within_the_duration(jobs):
    got = jobs.run("", "--preset=fall", "--episodes=16")
    fall, length = got["episodes/fall_time"], got["episodes/length"] / 60
    assert length == approx(fall + 3, abs=1 / 60) and length.max() > 6
    assert not got["episodes/status"].any() and (got["episodes/impact_time"] > fall + 0.3).all()
    got = jobs.run("", "--preset=fall", "--episodes=16", "--duration=4")
    assert got["episodes/length"] / 60 == approx(got["episodes/fall_time"] + 3, abs=1 / 60)
    got = jobs.run("", "--preset=fall", "--duration=2")
    assert got["episodes/length"][0] == 120 and 0 < got["episodes/fall_time"][0] < 0.5


@pytest.mark.parametrize("preset", ["push", "fall"])
def test_presets_are_alike_at_each_rate(jobs, preset):
    slow, usual, fast = (jobs.run("", "--preset", preset, rate=rate) for rate in RATES)
    rows = round(60 * (usual["events/time"][0] + 0.5))
    for other in (slow, fast):
        assert np.linalg.norm(other.body_pos[:rows] - usual.body_pos[:rows], axis=-1).mean() < 0.01
