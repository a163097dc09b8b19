"""The fields that are stored on request."""

import numpy as np
import pytest
from harness import episode_bits, rotations
from jobs import RATES, degrees_between
from pytest import approx
from takes import lying

G = 9.81
IMU = "--fields=+imu_acc,+imu_gyro"
LOADS = "--fields=+passive_torque,+self_force,+self_torque"


def test_joint_fields_and_targets(jobs):
    got = jobs.run("", "--fields=+joint_quat,+joint_vel,+motor_target,+motor_target_vel")
    parent = got["bodies/parent"][1:]
    above, own = rotations(got.body_quat[:, parent]), rotations(got.body_quat[:, 1:])
    assert ((above * rotations(got.joint_quat[:, 1:])) * own.inv()).magnitude().max() < 1e-5
    relative = got.body_ang_vel[:, 1:] - got.body_ang_vel[:, parent]
    assert got.turned(got.joint_vel[:, 1:], got.body_quat[:, parent]) == approx(relative, abs=1e-4)
    assert degrees_between(got.joint_quat, got.motor_target).mean() < 2
    assert np.corrcoef(got.joint_vel.ravel(), got.motor_target_vel.ravel())[0, 1] > 0.9


def test_the_reference_is_the_keyframed_clip(jobs):
    got = jobs.run("reference.grounded = false", "--fields=reference_pos,reference_quat")
    clip = jobs.run("", "--preset=keyframe")
    assert (got.reference_pos == clip.body_pos).all() and (
        got.reference_quat == clip.body_quat
    ).all()


@pytest.mark.parametrize("preset", ["track", "keyframe"])
def test_contact_flags_alternate_in_a_walk(jobs, preset):
    contact = jobs.run("", "--preset", preset, "--fields=contact").contact
    assert set(contact.ravel()) == {0, 1} and not np.delete(contact, [12, 15], axis=1).any()
    assert 0.45 < contact[:, 12].mean() < 0.85 and contact[:, [12, 15]].any(1).mean() > 0.95


def test_centres_of_mass_and_pressure(jobs):
    got = jobs.run("start.lift = 0.5", "--preset=drop", "--fields=+com_pos,+com_vel,+cop")
    mass = got["episodes/mass"][0, :, None] / got["episodes/mass"].sum()
    arm = got.turned(got["episodes/com_local"][0])
    assert got.com_pos == approx((mass * (got.body_pos + arm)).sum(1), abs=1e-5)
    velocity = got.body_vel + np.cross(got.body_ang_vel, arm)
    assert got.com_vel == approx((mass * velocity).sum(1), abs=1e-5)
    assert got.cop[:5] == approx(got.com_pos[:5] * [1, 1, 0])
    moment = got.ground_torque + np.cross(got.body_pos - got.cop[:, None], got.ground_force)
    assert np.abs(moment.sum(1)[got.ground_force[..., 2].sum(1) > 10, :2]).max() < 0.02


@pytest.mark.parametrize(
    ("preset", "text"),
    [
        ("drop", ""),
        ("push", ""),
        ("track", 'bodies.legs.state = "keyframed"\nbodies.head.joint = "fixed"'),
    ],
)
def test_with_the_inner_loads_every_body_balances(jobs, preset, text):
    got = jobs.run(text, "--preset", preset, LOADS, "--duration=2", rate=2400, fps=240)
    mass, pos = got["episodes/mass"][0, :, None], got.body_pos.astype(float)
    arm = got.turned(got["episodes/com_local"][0])
    momentum = mass * (got.body_vel + np.cross(got.body_ang_vel, arm))
    own_spin = got.turned(got.body_ang_vel, got.body_quat * [1, -1, -1, -1])
    spin = got.turned(np.einsum("bij,fbj->fbi", got["episodes/inertia"][0], own_spin))
    sources = ("ground", "push", "assist", "self")
    force, torque = (sum(got[f"frames/{s}_{k}"] for s in sources)[1:] for k in ("force", "torque"))
    com = pos + arm
    # About the world's origin: what each body gains that does not come through its joints.
    unexplained = 240 * np.diff(momentum, axis=0) - force - mass * [0, 0, -G]
    moment = 240 * np.diff(spin + np.cross(com, momentum), axis=0) - torque
    moment -= np.cross(pos[1:], force) + np.cross((com[1:] + com[:-1]) / 2, mass * [0, 0, -G])
    for b, parent in reversed(list(enumerate(got["bodies/parent"]))[1:]):
        unexplained[:, parent] += unexplained[:, b]
        moment[:, parent] += moment[:, b]
    through_joint = moment - np.cross((pos[1:] + pos[:-1]) / 2, unexplained)
    miss = through_joint - (got.motor_torque + got.passive_torque)[1:]
    # A frame's mean force cannot say where in the frame an impact fell, hence the medians.
    typical = np.median(np.linalg.norm(miss, axis=-1), axis=0)
    without = np.median(np.linalg.norm(miss + got.passive_torque[1:], axis=-1), axis=0)
    assert typical.max() < 0.2 and typical.sum() < without.sum() / 4
    assert np.abs(got.self_force.sum(1)).max() < 0.01


def test_asking_for_fields_changes_no_other(jobs):
    args = ("--preset=drop", "--episodes=3", "--duration=1")
    plain = jobs.run("", *args).arrays
    extra = jobs.run("", *args, LOADS + ",+imu_acc,+reference_pos,+cop").arrays
    assert episode_bits({path: extra[path] for path in plain}) == episode_bits(plain)


@pytest.mark.parametrize("fps", [25, 50, 100, 200])
def test_a_resting_imu_reads_gravity_upward(jobs, fps):
    clip = lying().rows([0]).save(jobs.folder / "lying.bvh")
    got = jobs.run("start.velocity = 0", "--preset=drop", IMU, clip=clip, fps=fps)
    assert 0 < got["episodes/rest_time"][0] < 2
    assert got["sensors/body"].tolist() == list(range(16)) and len(got.time) == 4 * fps
    assert got.turned(got.imu_acc)[-fps // 2 :].mean(0) == approx(
        np.tile([0, 0, G], (16, 1)), abs=0.02
    )


@pytest.mark.parametrize("rate", RATES)
def test_in_free_fall_the_weighted_readings_sum_to_zero(jobs, rate):
    text = "start.lift = 30\nstart.spin = [1, 2, 0]"
    got = jobs.run(text, "--preset=drop", IMU, "--duration=2", rate=rate, fps=120)
    weighted = got["episodes/mass"][0, :, None] * got.turned(got.imu_acc) / 72
    assert np.linalg.norm(weighted, axis=-1).sum(1).mean() > 0.5
    assert np.linalg.norm(weighted.sum(1), axis=-1).mean() < 0.02


SPINNING = "physics.gravity = 0\nstart.lift = 1\nstart.spin = [0, 0, 4]\n[sensors.link0]\n"


def test_a_placed_sensor_feels_the_turn_in_its_own_axes(jobs):
    got = jobs.ball(SPINNING + "offset = [0.5, 0, 0]\nrotation = [0, 90, 0]")
    assert got.imu_gyro[-1, 0] == approx([-4, 0, 0], abs=1e-3)
    assert got.imu_acc[-1, 0] == approx([0, 0, -8], abs=1e-2)
    assert got["sensors/name"].tolist() == ["link0"]
    assert got["episodes/sensor_pos"][0, 0] == approx([0.5, 0, 0])


def test_range_bias_and_noise(jobs):
    got = jobs.ball(SPINNING + "offset = [0.5, 0, 0]\ngyro_range = 3\nacc_range = 5")
    assert (got.imu_gyro[-1, 0, 2], got.imu_acc[-1, 0, 0]) == approx((3, -5))
    noisy = SPINNING + "acc_noise = 0.2\ngyro_noise = 0.05\nacc_bias = [1, 0, 0]\ngyro_bias = 0.1"
    got = jobs.ball(noisy, "--episodes=20")
    assert got.imu_acc.mean(axis=(0, 1)) == approx([1, 0, 0], abs=0.02)
    assert got.imu_gyro.mean(axis=(0, 1)) == approx([0.1, 0.1, 4.1], abs=0.005)
    both = np.c_[got.imu_acc[:, 0] / 0.2, got.imu_gyro[:, 0] / 0.05]
    assert np.cov(both.T) == approx(np.eye(6), abs=0.1)
    assert (got.imu_acc[:120] != got.imu_acc[120:240]).all()


@pytest.mark.parametrize("rate", RATES)
def test_bandwidth_sets_an_impacts_peak_and_keeps_its_impulse(jobs, rate):
    hit = (
        'physics.gravity = 0\nevents.hit = { type = "impulse", impulse = [0, 0, 2], time = 0.5 }\n'
    )
    got = jobs.ball(hit + "start.lift = 1\nsensors.link0.bandwidth = 5", rate=rate, fps=120)
    reading = got.turned(got.imu_acc)[:, 0, 2]
    assert reading.sum() / 120 == approx(1, abs=1e-3)
    # The peak of a Butterworth filter's response to a unit impulse.
    assert reading.max() == approx(2 * np.pi * 5 * np.exp(-np.pi / 4), rel=0.03)
