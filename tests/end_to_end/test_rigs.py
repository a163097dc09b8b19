"""General rigs, rig files and MJCF."""

import mujoco
import numpy as np
import pytest
from harness import ROOT, WALK, inspected, read_rigs, rotations, run, tumble
from takes import about, chain, walk


def test_one_run_mixes_rigs(out, tmp_path):
    tumble("run", chain(6).save(tmp_path / "snake.bvh"), WALK, "-o", out, "--duration", 1)
    rigs = read_rigs(out)
    assert len(rigs.pop("humanoid")["bodies/name"]) == 16
    (snake,) = rigs.values()
    assert snake["bodies/name"].tolist() == [f"link{i}" for i in range(6)]
    assert snake["episodes/status"].tolist() == [0]
    assert np.ptp(snake["frames/body_pos"][:, 5], axis=0).max() > 0.05


def test_a_human_can_have_clavicles_and_toes(out):
    rig = run(out, WALK, "--rig", "general", "--duration", 2)
    assert {"LeftShoulder", "RightToe"} <= set(rig["bodies/name"])
    assert 40 < rig["episodes/mass"].sum() < 120 and not rig["episodes/status"].any()


@pytest.mark.parametrize("tail_from", [None, "Hips", "Pelvis"])
@pytest.mark.parametrize("is_upright", [False, True])
def test_only_a_tail_and_all_fours_make_an_animal_of_human_proportions(
    tmp_path, tail_from, is_upright
):
    take = walk()
    hips = take["Hips"]
    hips.parent, hips.offset = take.add("Pelvis", None, [0, 0, 0]), np.array([0, 8.0, 0])
    take.joints.insert(0, take.joints.pop())
    if tail_from:
        joint = take[tail_from]
        for i in range(5):
            joint = take.add(f"Extra{i}", joint, [0, 0, -12])
    if not is_upright:
        take["Spine"].turn = about("x", np.full(len(take.path), 85))
    rig = inspected(take.save(tmp_path / "clip.bvh"))["rig"]
    assert (rig == "humanoid") == (is_upright or not tail_from)


@pytest.fixture
def rig_file(tmp_path):
    tumble("rig", WALK, "-o", tmp_path / "rig.toml")
    return tmp_path / "rig.toml"


@pytest.mark.parametrize("kind", ["humanoid", "general"])
def test_a_rig_file_gives_the_ragdoll_that_it_was_written_from(out, tmp_path, kind):
    tumble("rig", WALK, "-o", tmp_path / "rig.toml", "--rig", kind)
    fitted, read = (run(out, WALK, "--rig", rig) for rig in (kind, tmp_path / "rig.toml"))
    for key in ("mass", "inertia", "anchor", "shape_size", "kp", "swing_limit", "twist_limit"):
        assert np.allclose(read[f"episodes/{key}"], fitted[f"episodes/{key}"], atol=1e-5), key
    assert np.abs(read["frames/body_pos"] - fitted["frames/body_pos"]).mean() < 0.001


def edit(path, old, new):
    """Replaces the first line that starts with `old` after the head's name; returns its number."""
    lines = path.read_text().splitlines()
    head = lines.index('name = "head"')
    at = next(i for i in range(head, len(lines)) if lines[i].startswith(old))
    lines[at] = new
    path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    return at + 1


def test_an_edited_rig_file_serves_another_skeleton(out, tmp_path, rig_file):
    edit(rig_file, "mass", "mass = 9.5")
    small = walk().scale(0.8).rename(str.upper).save(tmp_path / "small.bvh")
    rig = run(out, small, "--rig", rig_file)
    assert rig["episodes/mass"][0, 3] == 9.5 and not rig["episodes/status"].any()
    assert rig["clips/metres_per_unit"][0] == pytest.approx(0.0125, rel=0.01)


@pytest.mark.parametrize(
    ("old", "new", "cure"),
    [
        ("mass", "mas = 3", "the nearest is mass"),
        ("mass", "mass = -3", "must be a number from"),
        ("parent =", 'parent = "chets"', 'the nearest is "chest"'),
        ("twist_limit", "twist_limit = [20, -20]", "the lower end"),
        ("joint", "joint = ball", "not valid TOML"),
    ],
)
def test_a_fault_in_a_rig_file_is_named_with_its_line(out, rig_file, old, new, cure):
    line = edit(rig_file, old, new)
    said = tumble("run", WALK, "-o", out, "--rig", rig_file, status=2).stderr
    assert f"rig.toml:{line}: " in said and cure in said


def test_version_1_rig_and_job_files_still_run(out):
    rig = run(out, "--job", ROOT / "tests" / "fixtures" / "job-1.toml")
    assert rig["episodes/length"].tolist() == [25, 25]
    assert rig["episodes/mass"][0, 3] == 6 and rig["clips/first_row"][0] == 5


@pytest.mark.parametrize("kind", ["humanoid", "general"])
def test_mujoco_loads_the_same_model(out, tmp_path, kind):
    clip = walk().rename(lambda name: f'<{name}&"').save(tmp_path / "clip.bvh")
    tumble("rig", clip, "-o", tmp_path / "rig.xml", "--rig", kind)
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "rig.xml"))
    rig = run(out, clip, "--rig", kind, "--duration", 0.1)
    own = {path[9:]: values[0] for path, values in rig.items() if path.startswith("episodes/")}
    assert model.nbody - 1 == len(rig["bodies/name"])
    for b, name in enumerate(rig["bodies/name"]):
        body, joint = model.body(name), model.joint(name)
        axes = rotations(body.iquat).as_matrix()[0]
        assert body.mass[0] == pytest.approx(own["mass"][b], rel=1e-5)
        assert np.allclose(body.ipos, own["com_local"][b], atol=1e-5)
        assert np.allclose(axes * body.inertia @ axes.T, own["inertia"][b], atol=1e-5)
        assert ["free", "ball", "slide", "hinge"][joint.type[0]] == rig["bodies/joint"][b]
        sizes = model.geom_size[model.geom_bodyid == body.id]
        assert np.allclose(sizes, own["shape_size"][rig["shapes/body"] == b], atol=1e-5)
        motors = model.actuator_trnid[:, 0] == joint.id
        assert motors.sum() == {"free": 0, "hinge": 1, "ball": 3}[rig["bodies/joint"][b]]
        assert np.allclose(model.actuator_gainprm[motors, 0], own["kp"][b], rtol=1e-5)
        assert np.allclose(model.actuator_forcerange[motors, 1], own["torque_cap"][b], rtol=1e-5)
