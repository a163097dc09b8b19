"""Job files as people write them: their faults, their draws, their labels and their dry runs."""

import re
import shutil

import h5py
import numpy as np
import pytest
from harness import ROOT, WALK, episode_bits, run, tumble
from pytest import approx

JOBS = [*sorted(ROOT.glob("datasets/*/*.toml")), ROOT / "tests" / "kernels" / "everything.toml"]


@pytest.mark.parametrize("job", JOBS, ids=lambda path: path.stem)
def test_the_stored_job_makes_the_same_bits(out, tmp_path, job):
    size = ["--episodes=3", "--duration=1"]
    if job.stem == "unassisted":
        size = ["--duration=0.1", "--set=planner.effort=0.1"]
    first = run(out, WALK, "--job", job, *size)
    with h5py.File(out) as file:
        text = file["job"].asstr()[()]
    (tmp_path / "again.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    assert episode_bits(run(out, "--job", tmp_path / "again.toml")) == episode_bits(first)
    with h5py.File(out) as file:
        assert file["job"].asstr()[()] == text


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("[bodies.head]\nrestitutoin = 1", ":2: .*the nearest is bodies.head.restitution"),
        ("[bodies.head]\n\nrestitution = 2", ":3: .*from 0 to 1, not 2"),
        ("\n[bodies.haed]\nmass = 1", ":2: no body matches .*the nearest is head"),
        ("[bodies.head]\nstate = 'keyfarmed'", ":2: .*the nearest is keyframed"),
        ("[bodies.head]\nlock = ['x', 'w']", ":2: .*one of x, y, z, rx"),
        ("[profiles.soft]\n[bodies.head]\nprofile = 'sofft'", ":3: .*the nearest is soft"),
        ("[profile.soft]\nmax_force = 1", ":1: .*the nearest is profiles"),
        ("[[events]]\ntype = 'end'", r":1: .*\[events.NAME\]"),
        ("[events]\ntype = 'end'", r":2: .*\[events.NAME\]"),
        ("\n[events.a]\ntime = 1", ":2: .*needs a type"),
        ("[events.a]\ntype = 'force'", ':1: .*needs the key "force"'),
        ("[events.a]\ntype = 'end'\nfade = 1", ':1: .*no use for "fade"'),
        ("[events.a]\ntype = 'end'\nafter = 'a'", ":3: there is no earlier event"),
        (
            "[events.a]\ntype = 'force'\nforce = 1\nbodies = ['head',\n'lgs']",
            ":5: .*nearest is legs",
        ),
        ("[events.a]\ntype = 'strength'\ncurve = [[1, 1], [0, 0]]", ":3: .*from 1 to"),
        ("[sensors.watch]\nbandwidth = 5", ':1: no body matches "watch"'),
        ("character.size = { unifrom = [1, 2] }", ":1: .*the nearest is uniform"),
        ("character.size = { choice = [] }", ":1: .*1 number"),
        ("character.strength = { log_uniform = [0, 1] }", ":1: .*from 1e-09"),
        ("labels.pattern = '{a}_{b'", ":1: .*close it"),
    ],
)
def test_a_fault_is_named_with_its_line_and_its_cure(out, tmp_path, text, fault):
    (tmp_path / "job.toml").write_text(text)
    said = tumble("run", WALK, "--job", tmp_path / "job.toml", "-o", out, status=2).stderr
    assert re.search("job.toml" + fault, said) and not list(out.parent.iterdir())


def test_each_distribution_and_its_label(jobs):
    got = jobs.ball(
        "physics.gravity = { choice = [1.62, 3.71] }\n"
        "start.lift = { uniform = [1, 3] }\nstart.velocity = [{ normal = [2, 0.5] }, 0, 0]\n"
        "bodies.link0.mass = { log_uniform = [1, 100] }",
        "--episodes=2000",
        "--duration=0.01",
    )
    gravity, lift, velocity, mass = (
        got[f"episodes/drawn/{key}"]
        for key in ("physics.gravity", "start.lift", "start.velocity", "bodies.link0.mass")
    )
    assert set(gravity) == {1.62, 3.71} and (gravity == 1.62).mean() == approx(0.5, abs=0.04)
    assert (lift.min(), lift.mean(), lift.max()) == approx((1, 2, 3), abs=0.04)
    assert (velocity[:, 0].mean(), velocity[:, 0].std()) == approx((2, 0.5), abs=0.04)
    assert np.quantile(np.log10(mass), [0.25, 0.5, 0.75]) == approx([0.5, 1, 1.5], abs=0.07)
    assert got.body_vel[:, 0, 2] == approx(-gravity / 60, abs=1e-5)
    assert got.body_vel[:, 0, 0] == approx(velocity[:, 0], abs=1e-5)
    assert got.body_pos[:, 0, 2] == approx(lift + 0.1, abs=1e-3)
    assert got["episodes/mass"][:, 0] == approx(mass)


def test_set_reaches_into_named_tables(out):
    settings = ("events.shove.impulse=50", "events.shove.time=0.5", "bodies.'*hand'.mass=2")
    rig = run(out, WALK, "--preset=fall", *(f"--set={setting}" for setting in settings))
    assert np.linalg.norm(rig["events/impulse"][0]) == approx(50)
    assert rig["episodes/fall_time"][0] == 0.5 and rig["episodes/mass"][0, 9] == 2


@pytest.mark.parametrize("args", [["--preset=fall"], ["--compress=none", "--fields=+imu_acc"]])
def test_a_dry_run_tells_the_job_and_its_size_and_writes_nothing(out, tmp_path, args):
    said = tumble("run", WALK, "-o", out, "--episodes=40", *args, "--dry-run").stdout
    assert "# 40 episodes from 1 clip" in said and not list(out.parent.iterdir())
    (tmp_path / "job.toml").write_text(said)
    rig = run(out, "--job", tmp_path / "job.toml")
    assert f"about {rig['episodes/length'].sum():,} frames" in said
    assert float(re.search(r"([\d.]+) MB", said)[1]) == approx(out.stat().st_size / 1e6, rel=0.1)


@pytest.fixture
def library(tmp_path):
    for name in ("ann/01_fast_walk.bvh", "zoë/02_run.bvh"):
        (tmp_path / "clips" / name).parent.mkdir(parents=True)
        shutil.copy(WALK, tmp_path / "clips" / name)
    return (tmp_path / "clips", "--duration=0.1")


def test_labels_from_paths(out, library):
    rig = run(out, *library, "--set=labels.pattern={subject}/{take}_{action}.bvh")
    assert rig["clips/labels/subject"].tolist() == ["ann", "zoë"]
    assert rig["clips/labels/take"].tolist() == ["01", "02"]
    assert rig["clips/labels/action"].tolist() == ["fast_walk", "run"]


TABLE = 'file,age,note\n01_fast_walk.bvh,007,"a, ""b"""\nzoë/02_run,31,\n'


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode(),
        TABLE.replace("\n", "\r\n").replace("/", "\\").encode("cp1252"),
        ("sep=;\nOur takes;;\n;;\n" + TABLE.replace(",", ";").replace("a;", "a,")).encode(
            "utf-8-sig"
        ),
        TABLE.replace(",", "\t").replace("a\t", "a,").encode("utf-16"),
        b'Takes, May\n\nage, note, File,\n007, "a, ""b""", 01_fast_walk,\n,,,\n31,, 02_run.BVH\n',
    ],
)
def test_labels_from_a_table_as_spreadsheets_save_it(out, tmp_path, library, content):
    (tmp_path / "labels.csv").write_bytes(content)
    rig = run(out, *library, "--set", f"labels.csv={tmp_path}/labels.csv")
    assert rig["clips/labels/age"].tolist() == ["007", "31"]
    assert rig["clips/labels/note"].tolist() == ['a, "b"', ""]


@pytest.mark.parametrize(
    ("content", "status", "told"),
    [
        ("file,age\n02_run,3\n", 0, "01_fast_walk.bvh: it has no row in"),
        ("file,age\n02_run,3\n02_run,4\n", 2, "labels.csv:3: "),
        ("file,age\n02_run,3,5\n", 2, "labels.csv:2: this row has more cells"),
        ('file,age\na,1\n02_run,"3\n', 2, "labels.csv:3: this quote"),
    ],
)
def test_faults_in_a_table_of_labels(out, tmp_path, library, content, status, told):
    (tmp_path / "labels.csv").write_text(content)
    table = f"--set=labels.csv={tmp_path}/labels.csv"
    assert told in tumble("run", *library, table, "-o", out, status=status).stderr
