"""Each term of a profile, by its physical effect."""

import numpy as np
import pytest
from jobs import BODY, RATES, degrees_between
from pytest import approx
from takes import END, about, chain

each_rate = pytest.mark.parametrize("rate", RATES)
POWERED = 'physics.gravity = 0\nclip.floor = -500\ncharacter.state = "powered"\n'
REFERENCE = "--fields=+reference_pos,+reference_quat"


@each_rate
@pytest.mark.parametrize(
    ("start", "spring", "damper", "field"),
    [
        ("velocity", "position", "velocity", "body_vel"),
        ("spin", "orientation", "angular_velocity", "body_ang_vel"),
    ],
)
def test_strengths_are_a_spring_and_a_damper(jobs, rate, start, spring, damper, field):
    text = POWERED + f"start.{start} = [1, 0, 0]\n[controller]\n"
    got = jobs.ball(text + f"{spring}_strength = 9", rate=rate)
    assert got[f"frames/{field}"][:, 0, 0] == approx(np.cos(3 * got.time), abs=0.08)
    got = jobs.ball(text + f"{damper}_strength = 2", rate=rate)
    assert got[f"frames/{field}"][:, 0, 0] == approx(np.exp(-2 * got.time), abs=0.005)


def test_largest_force_and_torque(jobs):
    got = jobs.ball(
        POWERED + "start.velocity = [0.4, 0, 0]\nstart.spin = [0, 2, 0]\n[controller]\n"
        "velocity_strength = 500\nmax_force = 0.6\n"
        "angular_velocity_strength = 500\nmax_torque = 0.008"
    )
    assert got.body_vel[59, 0, 0] == approx(0.4 - 0.6 / 2, abs=1e-3)
    assert got.body_ang_vel[59, 0, 1] == approx(2 - 0.008 / 0.008, abs=1e-3)


@each_rate
def test_position_gain_makes_up_its_share_at_any_rate(jobs, rate):
    text = POWERED + "start.velocity = [1, 0, 0]\nstart.spin = [0, 0, 1]\n[controller]\n"
    got = jobs.ball(text + "position_gain = 0.01\nangular_position_gain = 0.01", rate=rate)
    expected = np.exp(-0.3 * got.time) * np.sin(6 * got.time) / 6
    assert got.body_pos[:, 0, 0] == approx(expected, abs=3.5 / rate)
    assert 2 * got.body_quat[:, 0, 3] == approx(expected, abs=3.5 / rate)


def accelerating(jobs, links):
    """From rest, at 2 m/s² along the world's X and 1 rad/s² about its Z."""
    take = chain(links, rows=61)
    time = np.arange(61) / 30
    take.path[:, 2] = 100 * time**2
    for joint in take.joints:
        joint.turn = take.still()
    take.joints[0].turn = about("y", np.degrees(time**2 / 2))
    assert take.joints[-1].name == END
    return take.save(jobs.folder / "accelerating.bvh")


SETTLED = (
    'clip.metres_per_unit = 0.01\nclip.up = "y"\nclip.first_row = 0\nreference.lost_distance = 99\n'
)


@each_rate
@pytest.mark.parametrize(
    ("limits", "share"), [("", 0.5), ("local_limit = 1\nangular_local_limit = 0.5", 0.25)]
)
def test_local_gain_gives_its_share_of_the_clips_acceleration(jobs, rate, limits, share):
    text = POWERED + SETTLED + f"[controller]\nlocal_gain = 0.5\nangular_local_gain = 0.5\n{limits}"
    got = jobs.ball(text, clip=accelerating(jobs, 1), rate=rate)
    assert got.body_vel[89, 0, 0] - got.body_vel[29, 0, 0] == approx(2 * share, abs=0.02)
    assert got.body_ang_vel[89, 0, 2] - got.body_ang_vel[29, 0, 2] == approx(share, abs=0.02)


@pytest.mark.parametrize(("limit", "share"), [(100, 0.5), (0.5, 0.125)])
def test_parent_gain_gives_its_share_of_the_parents(jobs, limit, share):
    def assistance(gains):
        text = 'preset = "keyframe"\n' + POWERED + SETTLED + f"[controller]\n{gains}"
        return jobs.run(text, REFERENCE, clip=accelerating(jobs, 2))

    got = assistance(f"parent_gain = 0.5\nparent_limit = {limit}")
    assert not got.assist_force[:, 0].any()
    change = np.linalg.norm(got.assist_force[10:40, 1], axis=-1) / got["episodes/mass"][0, 1]
    assert change == approx(2 * share, rel=0.05)
    got = assistance(f"angular_parent_gain = 0.5\nangular_parent_limit = {limit / 2}")
    upright = got.turned([0, 0, 1], got.body_quat[20] * [1, -1, -1, -1])[1]
    inertia = upright @ got["episodes/inertia"][0, 1] @ upright
    assert got.assist_torque[10:40, 1, 2] == approx(share * inertia, rel=0.05)


@each_rate
def test_a_local_profile_works_through_the_motors_alone(jobs, rate):
    def sag(settings):
        got = jobs.standing(
            'bodies.all.state = "keyframed"\n'
            'bodies.left_hand = { state = "powered", profile = "wrist" }\n'
            'events.pull = { type = "force", bodies = "left_hand", force = [2, 0, 0] }\n'
            f'physics.gravity = 0\n[profiles.wrist]\nspace = "local"\n{settings}',
            REFERENCE,
            rate=rate,
        )
        assert not got.assist_force[:, 6].any() and not got.assist_torque[:, 6].any()
        return degrees_between(got.body_quat, got.reference_quat)[:, 6], got

    stiff, got = sag("orientation_strength = 800\nangular_velocity_strength = 50")
    inertia = 0.44 * 0.07**2 + np.trace(got["episodes/inertia"][0, 6]) / 3
    assert got["episodes/kp"][0, 6] == approx(800 * inertia, rel=0.02)
    soft, _ = sag(
        "orientation_strength = 800\nangular_velocity_strength = 50\nmotor_strength = 0.5"
    )
    assert soft[-1] == approx(2 * stiff[-1], rel=0.05) and stiff[-1] > 2
    slow, _ = sag("orientation_strength = 800\nangular_velocity_strength = 800")
    assert slow[-1] == approx(stiff[-1] * (1 - np.exp(-1)), rel=0.05)
    assert sag("max_torque = 0.01")[0][-1] > 20


def test_a_profile_reaches_a_pattern_or_all_below_a_body(jobs):
    got = jobs.run(
        "profiles.off.motor_strength = 0\n"
        'bodies."*_foot".profile = "off"\n'
        'bodies.left_upper_arm = { profile = "off", below = true }',
        "--duration=0.5",
    )
    is_off = ~got.motor_torque.any(axis=(0, 2)) & ~got.assist_force.any(axis=(0, 2))
    assert np.flatnonzero(is_off).tolist() == [4, 5, 6, BODY["left_foot"], BODY["right_foot"]]


def test_blend_weight_mixes_the_poses_and_changes_no_physics(jobs):
    def blended(weight):
        limp = 'bodies.arms.state = "unpowered"\nbodies.all.friction = 0.8\n'
        return jobs.run(limp + f"controller.blend_weight = {weight}", REFERENCE, "--duration=1")

    none, half, whole = (blended(weight) for weight in (0, 0.5, 1))
    assert "frames/blend_pos" not in whole.arrays and (half.body_pos == whole.body_pos).all()
    assert none.blend_pos == approx(none.reference_pos, abs=1e-5)
    apart = degrees_between(half.body_quat, half.reference_quat)[:, 4]
    assert apart.max() > 15
    assert degrees_between(half.blend_quat, half.reference_quat)[:, 4] == approx(apart / 2, abs=0.5)
