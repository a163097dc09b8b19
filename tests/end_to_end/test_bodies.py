"""Each setting of a body or a joint, by its physical effect."""

import numpy as np
import pytest
from jobs import BODY, RATES, degrees_between
from pytest import approx

G = 9.81
each_rate = pytest.mark.parametrize("rate", RATES)
REFERENCE = "--fields=+reference_pos,+reference_quat,+joint_quat,+motor_target"
FLOATING = "physics.gravity = 0\nstart.lift = 5\n"


@each_rate
@pytest.mark.parametrize("restitution", [0, 0.4, 0.8])
def test_bounce_height(jobs, rate, restitution):
    got = jobs.ball(f"start.lift = 1\ncharacter.restitution = {restitution}", rate=rate, fps=120)
    height = got.body_pos[got.time > 0.47, 0, 2] - 0.1
    assert height.max() == approx(restitution**2, abs=0.025)


@each_rate
def test_damping_gives_its_decay_rates_and_is_recorded(jobs, rate):
    got = jobs.ball(
        FLOATING + "start.velocity = [3, 0, 0]\nstart.spin = [0, 0, 4]\n"
        "character.linear_damping = 1.5\ncharacter.angular_damping = 0.5",
        rate=rate,
    )
    assert got.body_vel[:, 0, 0] == approx(3 * np.exp(-1.5 * got.time), rel=1e-3)
    assert got.body_ang_vel[:, 0, 2] == approx(4 * np.exp(-0.5 * got.time), rel=1e-3)
    assert got.assist_force[:, 0, 0].sum() / 60 == approx(2 * 3 * np.expm1(-3), rel=1e-3)


@each_rate
def test_gravity_and_its_scale(jobs, rate):
    got = jobs.ball(
        "start.lift = 9\nphysics.gravity = 4\ncharacter.gravity_scale = 0.25", rate=rate
    )
    assert got.body_vel[:, 0, 2] == approx(-got.time, abs=1e-3)
    assert got.assist_force[:, 0, 2] == approx(2 * 3, abs=1e-3)


def test_mass_and_inertia_scale_resist_an_impulse(jobs):
    hit = 'events.hit = { type = "impulse", impulse = [0, 6, 0], point = [0.01, 0, 0] }\n'
    got = jobs.ball(FLOATING + hit + "bodies.link0 = { mass = 3, inertia_scale = 2.5 }")
    assert got.body_vel[-1, 0] == approx([0, 2, 0], abs=1e-4)
    assert got.body_ang_vel[-1, 0] == approx([0, 0, 0.06 / (2.5 * 0.4 * 3 * 0.01)], abs=1e-3)


@each_rate
def test_friction_sets_the_braking(jobs, rate):
    got = jobs.ball("start.velocity = [7, 0, 0]\nbodies.all.friction = 0.1", rate=rate)
    assert got.body_vel[59, 0, 0] == approx(7 - 0.1 * G, abs=0.01)


def test_a_body_with_no_collision_passes_through_the_floor_and_others(jobs):
    assert jobs.ball("character.collision = false").body_pos[59, 0, 2] == approx(-4.8, abs=0.05)
    fields = ("--preset=drop", "--episodes=8", "--fields=+self_force")
    hands = [BODY["left_hand"], BODY["right_hand"]]
    solid, ghost = jobs.run("", *fields), jobs.run('bodies."*hand".collision = false', *fields)
    assert solid.self_force[:, hands].any() and solid.ground_force[:, hands].any()
    assert not ghost.self_force[:, hands].any() and not ghost.ground_force[:, hands].any()


@each_rate
def test_locked_axes_hold_and_the_others_move(jobs, rate):
    text = 'start.lift = 1\nstart.velocity = 1\nstart.spin = 2\ncharacter.lock = ["y", "z", "rx"]'
    got = jobs.ball(text, rate=rate)
    assert got.body_pos[-1, 0] == approx([2, 0, 1.1], abs=1e-3)
    assert got.body_ang_vel[-1, 0] == approx([0, 2, 2], abs=1e-3)
    assert got.assist_force[10:, 0, 2] == approx(2 * G, rel=1e-3)


def test_a_ragdoll_hangs_from_a_locked_pelvis(jobs):
    got = jobs.run('start.lift = 1\nbodies.pelvis.lock = ["x", "y", "z"]', "--preset=drop")
    assert np.ptp(got.body_pos[:, 0], axis=0).max() < 5e-4
    assert got.body_pos[-1, BODY["head"], 2] < got.body_pos[-1, 0, 2]


@each_rate
@pytest.mark.parametrize("lower", ['["pelvis", "legs"]', '"legs"'])
def test_keyframed_legs_carry_a_limp_torso(jobs, rate, lower):
    text = f'character.state = "unpowered"\nbodies.low = {{ match = {lower}, state = "keyframed" }}'
    got = jobs.run(text, REFERENCE, rate=rate)
    assert len(got.time) == 300 and not got.motor_torque.any()
    # They give a little only where the hips' limits crush the head against the floor.
    assert np.quantile(got.miss()[:, 10:], 0.95) < 1e-4 and got.miss()[:, 10:].max() < 0.005
    assert got.miss()[100:, BODY["head"]].min() > 0.15
    assert not got.ground_force[:, 10:].any()
    assert got.assist_force[..., 2].sum(1).mean() == approx(G * 72, rel=0.05)


@each_rate
def test_a_body_hangs_from_a_keyframed_hand(jobs, rate):
    text = 'duration = 6\ncharacter.state = "unpowered"\nbodies.left_hand.state = "keyframed"\n'
    got = jobs.standing(
        text + "clip.floor = -200\ncharacter.linear_damping = 1", REFERENCE, rate=rate
    )
    hand = BODY["left_hand"]
    assert got.miss()[:, hand].max() < 0.005 and got.miss()[-1, hand] < 1e-4
    assert degrees_between(got.body_quat, got.reference_quat)[:, hand].max() < 0.5
    assert got.body_pos[-1, 0, 2] < got.body_pos[-1, hand, 2] - 0.5
    assert got.assist_force[-60:, hand, 2].mean() == approx(G * 72, rel=0.02)


def test_a_state_is_inherited_through_events_too(jobs):
    got = jobs.run(
        'bodies.left_forearm = { state = "inherit", below = true }\n'
        'bodies.right_upper_arm.state = "keyframed"\nbodies.right_forearm.state = "inherit"\n'
        'events.drop = { type = "state", state = "unpowered", bodies = "left_upper_arm", time = 1 }'
    )
    assert got["episodes/state"][0, 4:10].tolist() == [1, 1, 1, 2, 2, 1]
    assert (
        got.motor_torque[:60, 4:7].any(axis=(0, 2)).all() and not got.motor_torque[60:, 4:7].any()
    )


def swing(jobs, rule):
    """How far the left wrist turns under a steady pull, and the result."""
    got = jobs.standing(
        f'duration = 2\nbodies.all.state = "keyframed"\nbodies.left_hand = {{ {rule} }}\n'
        'physics.self_collision = false\nevents.pull = { type = "force", bodies = "left_hand", '
        "force = [20, 0, 60], point = [0, 0.05, 0] }",
        REFERENCE,
    )
    return degrees_between(got.joint_quat, got.motor_target)[-1, 6], got


def test_each_kind_of_joint(jobs):
    limp = 'state = "unpowered", '
    assert swing(jobs, limp + 'joint = "point"')[0] > 120
    assert 25 < swing(jobs, limp + 'joint = "ragdoll"')[0] < 90
    assert swing(jobs, limp + "swing_limit = [10, 10], twist_limit = [0, 0]")[0] == approx(
        10, abs=1
    )
    hinge = limp + 'joint = "hinge", hinge_axis = [0, 0, 1], '
    assert swing(jobs, hinge + "twist_limit = [-25, 25]")[0] == approx(25, abs=1)
    angle, got = swing(jobs, hinge + "limits = false")
    assert angle > 100 and got["bodies/joint"][6] == "hinge"
    assert np.abs(got.joint_quat[:, 6, 1:3]).max() < 1e-3
    angle, got = swing(jobs, limp + 'joint = "fixed"')
    assert angle < 0.01 and got["bodies/joint"][6] == "fixed"


@pytest.mark.parametrize("joint", ['"point"', '"ragdoll"', '"hinge", hinge_axis = [0, 0, 1]'])
def test_any_joint_that_moves_can_be_powered(jobs, joint):
    rule = f'state = "powered", profile = "default", joint = {joint}, '
    assert swing(jobs, rule + "kp = 400")[0] < 1
    assert swing(jobs, rule + "kp = 400, strength = 0.002")[0] > 10
    _, got = swing(jobs, rule + "kp = 400, torque_cap = 0.5")
    assert np.linalg.norm(got.motor_torque[:, 6], axis=-1).max() == approx(0.5, rel=0.011)


def test_joint_damping_slows_a_joint(jobs):
    slow, slower = (swing(jobs, f'state = "unpowered", joint_damping = {d}')[0] for d in (50, 100))
    assert slow == approx(2 * slower, rel=0.1)


def test_size_and_heading_place_the_same_motion(jobs):
    plain = jobs.run("", "--preset=keyframe")
    got = jobs.run("character.size = 1.25\nstart.heading = 90", "--preset=keyframe")
    quarter = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
    assert got.body_pos == approx(1.25 * plain.body_pos @ quarter.T, abs=1e-4)
    assert got["episodes/mass"] == approx(1.25**2 * plain["episodes/mass"])
    assert got["episodes/to_world"][0, :3] == approx(
        1.25 * quarter @ plain["episodes/to_world"][0, :3]
    )
    assert jobs.run("character.mass = 50", "--duration=0.1")["episodes/mass"].sum() == approx(50)


def test_start_time(jobs):
    whole, late = (jobs.run(f"start.time = {t}", "--preset=keyframe") for t in (0, 2))
    assert late.body_pos == approx(whole.body_pos[120:], abs=1e-5)
