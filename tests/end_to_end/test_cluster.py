"""Runs under a real Slurm and a real Open MPI."""

import re
import shutil
import subprocess

import pytest
from folders import SMALL_PARTS, episodes, litter, make_library, snapshot, wait_for
from harness import TUMBLE, tumble
from slurm import IS_INSTALLED, own_address, running_slurm

ODD = """a "b" c'd $HOME `id` \\ #%j"""

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("cluster")]


@pytest.fixture(scope="module")
def slurm():
    if not IS_INSTALLED:
        pytest.skip("Slurm is not installed")
    if not own_address().startswith("127."):
        pytest.skip("Slurm listens on the host name's address, which is not loopback here")
    with running_slurm() as running:
        yield running


def shards(said):
    return sorted(re.findall(r"shard +(\d+/\d+)", said))


def test_an_array_with_a_task_that_is_stopped_and_requeued_loses_nothing(slurm, tmp_path, out):
    library = make_library(tmp_path / ODD, 3)
    folder = tmp_path / f"{ODD} out"
    job = (ODD, "--preset=drop", "--duration=2", "--fields=body_pos", "--episodes=1000")
    asks = ("--shards=3", "--partition=spare", "--time=9", "--gpus=1", "--cpus=1", "--name", ODD)
    said = slurm(TUMBLE, "submit", *job, "-o", folder.name, *asks, cwd=tmp_path)
    array, check = re.findall(r"job (?:array )?(\d+)", said)
    assert "afterany" in slurm("scontrol", "show", "job", check)

    wait_for((folder / "part-00001.h5").exists, "the second task's first part")
    slurm("scontrol", "requeuehold", f"{array}_1")
    wait_for(lambda: slurm("squeue", "-h", "-j", array, "-o", "%t").split() == ["PD"], "the rest")
    assert "missing" in tumble("verify", folder, status=1).stdout
    finished = snapshot(folder)
    slurm("scontrol", "release", f"{array}_1")
    slurm("scontrol", "update", f"JobId={array}_1", "StartTime=now")
    slurm.wait_until_idle()

    shown = slurm("scontrol", "show", "job", f"{array}_1")
    for part in (f"JobName={ODD}\n", "Restarts=1", "Partition=spare", "=00:09:00", "gpu:1"):
        assert part in shown
    assert "complete and undamaged" in (tmp_path / f"slurm-{check}.out").read_text()
    tumble("run", library, *job[1:], "-o", out)
    assert episodes(folder) == episodes(out)
    assert finished.items() < snapshot(folder).items() and not litter(folder)


def test_a_printed_script_runs_a_process_on_each_gpu_of_each_task(slurm, tmp_path, folder):
    library = make_library(tmp_path / ODD / "line\nbreak", 3)
    (library / "bad.bvh").write_text("")
    asks = ("--shards=2", "--gpus=2", "--cpus=1", "--sbatch=--comment=two words", "--print")
    script = tumble("submit", library, *SMALL_PARTS, "-o", folder, *asks).stdout
    assert not folder.exists()
    slurm("sbatch", "--wait", input=script, cwd=tmp_path)
    logs = "".join(log.read_text() for log in tmp_path.glob("slurm-*.out"))
    assert shards(logs) == ["0/4", "1/4", "2/4", "3/4"]
    assert "36 episodes" in tumble("verify", folder).stdout


def test_srun_gives_each_task_a_shard_and_a_batch_script_takes_them_all(
    slurm, library, folder, tmp_path
):
    command = (TUMBLE, "run", library, *SMALL_PARTS, "--shard=auto", "-o")
    assert shards(slurm("srun", "-n3", *command, folder)) == ["0/3", "1/3", "2/3"]
    script = '#!/bin/sh\n"$@"\n'
    slurm("sbatch", "--wait", "-n3", "/dev/stdin", *command, "alone", input=script, cwd=tmp_path)
    assert episodes(tmp_path / "alone") == episodes(folder)


def test_submit_refuses_before_it_writes(library, folder, tmp_path):
    for args, named in [
        (("--gpus=many",), "TYPE:COUNT"),
        (("--name=a\nb",), "control character"),
        (("--sbatch=--array=1",), "--shards"),
        ((), "no sbatch on PATH"),
    ]:
        env = {"PATH": str(tmp_path)}
        assert named in tumble("submit", library, "-o", folder, *args, env=env, status=2).stderr
    assert not folder.exists()


@pytest.mark.skipif(not shutil.which("mpirun"), reason="Open MPI is not installed")
def test_mpirun_gives_each_rank_a_shard(library, folder, out):
    # mpirun listens on every interface, so it gets a network that has only loopback.
    apart = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "-")
    if subprocess.run([*apart, "true"]).returncode != 0:
        pytest.skip("a network namespace cannot be made")
    mpirun = ("mpirun", "--mca", "plm", "isolated", "--oversubscribe", "--allow-run-as-root")
    command = (TUMBLE, "run", library, *SMALL_PARTS, "--shard=auto", "-o", folder)
    said = subprocess.check_output([*apart, *mpirun, "-n", "4", *map(str, command)], text=True)
    assert shards(said) == ["0/4", "1/4", "2/4", "3/4"]
    tumble("run", library, *SMALL_PARTS, "-o", out)
    assert episodes(folder) == episodes(out) and not litter(folder)
