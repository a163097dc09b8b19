import json
import subprocess
import sys

import mujoco
import numpy as np
import pytest
from harness import BUILD, ROOT, TUMBLE, WALK, run, tumble
from mujoco_states import first_frames, load_unpowered, set_state


@pytest.fixture
def xml(tmp_path):
    tumble("rig", WALK, "-o", tmp_path / "rig.xml")
    return tmp_path / "rig.xml"


def test_free_flight_converges_to_mujocos(out, xml):
    model = load_unpowered(xml)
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
    script = ROOT / "bench" / "compare_mujoco.py"
    small = ["--tumble", TUMBLE, "--episodes", "8", "--mujoco-episodes", "1", "--rounds", "1"]
    report = json.loads(subprocess.check_output([sys.executable, script, *small]))
    for preset in ("drop", "track"):
        assert report[preset]["tumble_none"]["times_mujoco_default"] > 0
        assert report[preset]["mujoco_fastest"]["diverged"] == 0
    flags = ["--benchmark_format=json", "--benchmark_filter=drop/(factor|whole)"]
    if (BUILD / "tumble_stages").exists():
        _, whole = json.loads(subprocess.check_output([BUILD / "tumble_stages", *flags]))[
            "benchmarks"
        ]
        assert 10_000 < whole["per_step"] < 100_000
    flags = ["--benchmark_format=json", "--benchmark_filter=keyframe/portable|read|fit|compress"]
    report = json.loads(subprocess.check_output([BUILD / "tumble_bench", *flags]))
    assert len(report["benchmarks"]) == 4
