"""What `submit` asks of Slurm, with stand-ins for sbatch and scontrol."""

import os
import re

import pytest
from folders import SMALL_PARTS, fake_programs
from harness import WALK, tumble


def script(*args, **options):
    return tumble("submit", WALK, "-o", "unwritten", "--print", *args, **options)


def tasks(done):
    return int(re.search(r"#SBATCH --array=0-(\d+)", done.stdout)[1]) + 1


def test_submit_refuses_before_it_writes(library, folder, tmp_path):
    for args, named in [
        (("--gpus=many",), "TYPE:COUNT"),
        (("--name=a\nb",), "control character"),
        (("--sbatch=--array=1",), "--shards"),
        (("--dry-run",), "not expected: --dry-run; see `tumble submit --help`"),
        ((), "no sbatch on PATH"),
    ]:
        env = {"PATH": str(tmp_path)}
        assert named in tumble("submit", library, "-o", folder, *args, env=env, status=2).stderr
    assert not folder.exists()


def test_gpus_that_are_booked_are_used():
    assert "--device=cuda" in script("--gpus=a100:1").stdout
    assert "--device=cuda" not in script("--gpus=1", "--device=cpu").stdout + script().stdout


@pytest.mark.parametrize(
    ("job", "on_cpus", "on_gpus"),
    [
        (["--preset=fall", "--episodes=20000"], 64, [1, 1]),
        (["--preset=fall", "--episodes=6000000", "--part-size=4000"], 64, [4, 2]),
        # These would keep a core busy for hours, but are too few to fill a second GPU.
        (["--preset=unassisted", "--episodes=100", "--set=planner.effort=100"], 64, [1, 1]),
    ],
)
def test_shards_are_sized_for_their_device(job, on_cpus, on_gpus):
    assert tasks(script(*job)) == on_cpus
    assert [tasks(script(*job, f"--gpus={each}")) for each in (1, 2)] == on_gpus
    assert tasks(script(*job, "--gpus=1", "--shards=5")) == 5


@pytest.mark.parametrize(
    ("scontrol", "limit"), [("exit 1", 1001), ("echo 'MaxArraySize   = 4000'", 4000)]
)
def test_an_array_keeps_to_the_clusters_limit(tmp_path, scontrol, limit):
    env = fake_programs(tmp_path, scontrol=scontrol)
    done = script("--shards=5000", env=env)
    assert tasks(done) == limit and f"at most {limit:,} tasks" in done.stderr
    assert script(f"--shards={limit}", env=env).stderr == ""


def test_a_printed_script_warns_of_variables_that_would_override_it():
    env = os.environ | {"SBATCH_PARTITION": "other", "SBATCH_ACCOUNT": "mine"}
    said = script("-p", "cpu", env=env).stderr
    assert "SBATCH_PARTITION" in said and "SBATCH_ACCOUNT" not in said


def test_the_script_is_deaf_to_the_step_that_it_was_submitted_from(library, folder, tmp_path):
    step = {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "4", "PMI_RANK": "0", "PMI_SIZE": "4"}
    env = fake_programs(tmp_path / "bin", sbatch="bash >&2 && echo 7") | step
    tumble("submit", library, *SMALL_PARTS, "--shards=1", "-o", folder, env=env)
    assert "36 episodes" in tumble("verify", folder).stdout
