"""Times whole processes of the program."""

import os
import platform
import subprocess
import time
from pathlib import Path

import h5py

ROOT = Path(__file__).resolve().parent.parent


def processor() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.split(":", 1)[1].strip()
    return platform.machine()


def time_run(tumble: Path, out: Path, *args: object, cores: int = 1) -> tuple[float, float]:
    """Seconds, and the peak memory in MiB. All its threads are kept to so many cores."""
    out.unlink(missing_ok=True)
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    command = [
        "taskset",
        "-c",
        allowed,
        "/usr/bin/time",
        "-f",
        "%M",
        tumble,
        "run",
        "-q",
        "-o",
        out,
    ]
    start = time.perf_counter()
    done = subprocess.run([*map(str, [*command, f"--threads={cores}", *args])], capture_output=True)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(done.stderr.decode())
    return seconds, int(done.stderr.split()[-1]) / 1024


def core_seconds(tumble: Path, out: Path, *args: object) -> float:
    """The processor time of a run on one thread of the CPU."""
    command = [tumble, "run", *args, "-o", out, "-q", "--overwrite", "--threads=1", "--device=cpu"]
    _, status, usage = os.wait4(subprocess.Popen([*map(str, command)]).pid, 0)
    if status != 0:
        raise SystemExit(f"{args[0]}: tumble failed")
    return usage.ru_utime + usage.ru_stime


def stored_seconds(dataset: Path) -> float:
    with h5py.File(dataset) as file:
        frames = sum(int(rig["episodes/length"][()].sum()) for rig in file["rigs"].values())
        return frames / float(file.attrs["fps"])
