"""Several GPUs, shared GPUs, and GPUs that fail or cannot be used."""

import os
import subprocess
import sys

import pytest
from emulator import emulated, kernel_counts, needs_emulator, needs_shared_runtime
from folders import SMALL_PARTS, contents
from harness import ROOT, TUMBLE, WALK, inspected, preloading, tumble

pytestmark = needs_shared_runtime

MANY = (WALK, "--preset=keyframe", "--episodes=1024", "--duration=0.034")
FEW = (WALK, "--preset=drop", "--episodes=3", "--duration=0.1", "--team=1")


@needs_emulator
@pytest.mark.parametrize(
    "check", ["two_cards", "failing_card", "too_little_memory", "reader_on_its_own_stream"]
)
def test_python_keeps_its_cuda_state_and_survives_faults(check):
    settings = {"fail_at": 100} if check == "failing_card" else {}
    script = ROOT / "tests/python/gpu_faults.py"
    emulated(sys.executable, script, check, WALK, devices=2, mib=64, **settings)


@needs_emulator
@pytest.mark.parametrize("launch", [1, 4, 9])
def test_a_card_that_fails_gives_status_1_and_loses_nothing(library, folder, launch):
    tumble("run", library, *SMALL_PARTS, "-o", folder)
    before = contents(folder)
    command = (TUMBLE, "run", *FEW, "--device=cuda", "-o", folder, "--overwrite")
    assert "launch failure" in emulated(*command, fail_at=launch, status=1).stderr
    assert contents(folder) == before


@needs_emulator
@pytest.mark.parametrize("device", ["cuda", "auto"])
def test_a_gpu_that_is_not_there_is_refused(out, device):
    command = (TUMBLE, "run", *FEW, f"--device={device}", "--gpu=5", "-o", out)
    assert "--gpu 5: this process sees 2 GPUs" in emulated(*command, devices=2, status=2).stderr


@needs_emulator
def test_ranks_that_share_a_gpu_share_its_memory(tmp_path, monkeypatch):
    def batches(ranks, devices):
        variables = {"RANK": 0, "SIZE": 1, "LOCAL_RANK": ranks - 1, "LOCAL_SIZE": ranks}
        for name, value in variables.items():
            monkeypatch.setenv(f"OMPI_COMM_WORLD_{name}", str(value))
        args = (*MANY, "--team=1", "--shard=auto")
        rows = kernel_counts(tmp_path / "counts", *args, mib=256, devices=devices)
        return sum(int(row["launches"]) for row in rows if "RunFrames" in row["kernel"]) - 1

    alone = batches(1, 1)
    assert batches(4, 4) == alone
    assert batches(4, 1) >= 3 * alone


@needs_emulator
def test_auto_leaves_a_full_card_and_says_so(out):
    assert "only 4 MiB free" in emulated(TUMBLE, "run", *MANY, "-o", out, mib=4).stderr
    assert emulated(TUMBLE, "run", *MANY, "-o", out, "--overwrite", devices=0).stderr == ""


@needs_emulator
def test_auto_times_a_card_and_leaves_one_that_is_slower_than_the_cpu(out, tmp_path):
    """The job is long enough for a GPU to pay. The race is of every episode for some frames, which
    the emulator is slow to run, so there are few episodes and a frame is one step."""
    job = (WALK, "--preset=drop", "--episodes=1024", "--duration=24", "--fps=240")
    job += ("--fields=com_pos",)
    emulated(TUMBLE, "run", *job, "--threads=1", "-o", out, counts=tmp_path / "counts")
    assert "RunFrames" in (tmp_path / "counts").read_text()
    assert inspected(out)["device"].startswith("cpu")


@pytest.mark.parametrize(
    ("machine", "cure"),
    [
        ({"DRIVER": 11080, "COUNTING": 35, "LOADING": 0}, "driver is for CUDA 11.8"),
        ({"DRIVER": 11080, "COUNTING": 35, "LOADING": 0}, "needs release 5"),
        ({"DRIVER": 12000, "COUNTING": 0, "LOADING": 222}, "needs one for CUDA"),
        ({"DRIVER": 13000, "COUNTING": 0, "LOADING": 209}, "no code for the A100"),
    ],
)
def test_auto_says_why_it_cannot_use_a_card(out, machine, cure):
    env = os.environ | preloading(out.parent, "unusable_gpu.c", **machine)
    assert cure in tumble("run", *MANY, "-o", out, "--device=cuda", env=env, status=1).stderr
    said = tumble("run", *MANY, "-o", out, env=env).stderr
    assert "warning: using the CPU" in said and cure in said
    assert inspected(out)["device"].startswith("cpu")
    assert tumble("run", *MANY, "-o", out, "--overwrite", "--device=cpu", env=env).stderr == ""


@pytest.mark.parametrize(("vendor", "warns"), [("0x10de", True), ("0x8086", False)])
def test_a_card_with_no_driver_is_found_on_the_bus(out, vendor, warns):
    apart = ("unshare", "--map-root-user", "--mount", "sh", "-c")
    bus = f"""mount -t tmpfs none /sys/bus && mkdir -p /sys/bus/pci/devices/0 &&
        cd /sys/bus/pci/devices/0 && echo {vendor} >vendor && echo 0x030200 >class"""
    if subprocess.run([*apart, bus]).returncode != 0:
        pytest.skip("a bus cannot be mounted")
    env = os.environ | preloading(out.parent, "unusable_gpu.c", DRIVER=0, COUNTING=35, LOADING=0)
    command = [*apart, f'{bus} && "$@"', "-", TUMBLE, "run", *MANY, "-o", out]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    assert ("there is no NVIDIA driver" in done.stderr) == warns
