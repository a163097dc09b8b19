import json
import subprocess

import mujoco
import numpy as np
import pytest
from harness import BUILD, CORPUS, WALK, corpus_labels, needs_shared, run, tumble
from mujoco_states import first_frames, set_state
from takes import chain


def exported(folder, clip, *args):
    tumble("rig", clip, "-o", folder / "rig.xml", "--overwrite", *args)
    return mujoco.MjModel.from_xml_path(str(folder / "rig.xml"))


def assert_is_stable(model):
    """From its keyframe, and when its motors are thrown against their caps."""
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, model.key("start").id)
    mujoco.mj_forward(model, data)
    assert model.nu > 0 and np.abs(data.actuator_force).max() < 0.01
    for _ in range(2):
        for _ in range(480):
            mujoco.mj_step(model, data)
            assert np.abs(data.qvel).max() < 100
        data.ctrl = 0
    assert not data.warning.number.any()


def test_the_model_is_stable_as_it_is(tmp_path):
    assert_is_stable(exported(tmp_path, WALK))


@needs_shared
@pytest.mark.heavy
def test_every_corpus_clips_model_is_stable(tmp_path):
    for row in corpus_labels():
        if row["kind"] != "refuse":
            print(row["file"])
            assert_is_stable(exported(tmp_path, CORPUS / row["file"]))


def test_joints_may_have_any_names(tmp_path):
    take = chain(6)
    names = ["world", "world_", "floor", "a", "a/x", '<"&>']
    for joint, name in zip(take.joints, names, strict=False):
        joint.name = name
    model = exported(tmp_path, take.save(tmp_path / "odd.bvh"))
    assert [model.body(b).name for b in range(1, 7)] == ["world_", "world__", *names[2:]]
    assert_is_stable(model)


def test_free_flight_converges_to_mujocos(out, tmp_path):
    model = exported(tmp_path, WALK, "--set=character.state=unpowered")
    assert model.nu == 0
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_RK4
    model.opt.timestep = 1 / 6000
    data = mujoco.MjData(model)
    flight = ["start.lift=20", "physics.joint_limits=false", "physics.self_collision=false"]

    def miss(rate):
        settings = [f"--set={s}" for s in (*flight, f"physics.min_step_rate={rate}")]
        rig = run(out, WALK, "--preset", "drop", "--duration", 0.5, *settings)
        (start,) = first_frames(out, 1)
        set_state(model, data, start)
        mujoco.mj_step(model, data, nstep=14 * 200)
        mujoco.mj_kinematics(model, data)
        theirs = np.array([data.body(name).xpos for name in start.names])
        ours = rig["frames/body_pos"][14]
        # The pose must change, or this would test only the fall.
        assert np.abs((ours - ours[0]) - (start.pos - start.pos[0])).max() > 0.1
        return np.linalg.norm(ours - theirs, axis=-1).max()

    coarse, middle, fine = (miss(rate) for rate in (240, 960, 3840))
    assert coarse < 0.02
    assert middle < coarse / 3
    assert fine < middle / 3


@pytest.mark.heavy
def test_the_benchmarks_run():
    briefly = ["--benchmark_format=json", "--benchmark_min_time=0.01"]
    flags = [*briefly, "--benchmark_filter=drop/(factor|whole)"]
    if (BUILD / "tumble_stages").exists():
        _, whole = json.loads(subprocess.check_output([BUILD / "tumble_stages", *flags]))[
            "benchmarks"
        ]
        assert 10_000 < whole["per_step"] < 100_000
    flags = [*briefly, "--benchmark_filter=keyframe/portable|read|fit|compress"]
    report = json.loads(subprocess.check_output([BUILD / "tumble_bench", *flags]))
    assert len(report["benchmarks"]) == 4
