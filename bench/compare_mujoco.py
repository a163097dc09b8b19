#!/usr/bin/env python3
"""Times `drop` on one core beside MuJoCo, on the same model, start states and step rate.

Tumble's time is the whole process: reading the clip, fitting, stepping, and writing the default
fields to disk. MuJoCo's is `mj_step` alone, at its default settings, with no Python in the loop.
Each MuJoCo episode starts from the first frame of Tumble's.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import h5py
import mujoco
from mujoco_states import BodyStates, first_frames, load_unpowered, set_state

ROOT = Path(__file__).resolve().parent.parent
DURATION = 4


def processor() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.split(":", 1)[1].strip()
    return platform.machine()


def time_tumble(args: argparse.Namespace, out: Path, compress: str) -> float:
    """Steps a second."""
    out.unlink(missing_ok=True)
    command = [args.tumble, "run", args.clip, "--preset", "drop", "-o", out, "--quiet"]
    command += ["--episodes", str(args.episodes), "--duration", str(DURATION)]
    command += ["--device", "cpu", "--threads", "1", "--compress", compress]
    start = time.perf_counter()
    subprocess.run(command, check=True)
    seconds = time.perf_counter() - start
    with h5py.File(out, "r") as file:
        frames = sum(int(rig["episodes/length"][()].sum()) for rig in file["rigs"].values())
        return frames * float(file.attrs["step_rate"] / file.attrs["fps"]) / seconds


def time_mujoco(model: mujoco.MjModel, starts: list[BodyStates]) -> float:
    """Steps a second."""
    data = mujoco.MjData(model)
    steps = round(DURATION / model.opt.timestep)
    seconds = 0.0
    for state in starts:
        set_state(model, data, state)
        start = time.perf_counter()
        mujoco.mj_step(model, data, nstep=steps)
        seconds += time.perf_counter() - start
        if data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number:
            raise SystemExit("MuJoCo diverged and reset itself, so its time would mislead")
    return len(starts) * int(steps) / seconds


def compare(args: argparse.Namespace, folder: Path) -> dict[str, object]:
    subprocess.run([args.tumble, "rig", args.clip, "-o", folder / "rig.xml"], check=True)
    model = load_unpowered(folder / "rig.xml")
    out = folder / "drop.h5"
    rates: dict[str, list[float]] = {"fast": [], "none": [], "mujoco": []}
    # They take turns, so that a busy spell on the machine slows all alike.
    for _ in range(args.rounds):
        for compress in ("fast", "none"):
            rates[compress].append(time_tumble(args, out, compress))
        rates["mujoco"].append(time_mujoco(model, first_frames(out, args.mujoco_episodes)))
    median = {name: statistics.median(values) for name, values in rates.items()}
    with h5py.File(out, "r") as file:
        device = file.attrs["device"]
    return {
        "processor": processor(),
        "device": device,
        "mujoco_version": mujoco.__version__,
        "clip": args.clip.name,
        "episodes": args.episodes,
        "mujoco_episodes": min(args.episodes, args.mujoco_episodes),
        "rounds": args.rounds,
        "step_rate": round(1 / model.opt.timestep),
        "mujoco_steps_per_second": round(median["mujoco"]),
        "tumble_steps_per_second": round(median["fast"]),
        "tumble_uncompressed_steps_per_second": round(median["none"]),
        "ratio": round(median["fast"] / median["mujoco"], 1),
        "ratio_uncompressed": round(median["none"] / median["mujoco"], 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, nargs="?", default=ROOT / "datasets" / "walk.bvh")
    parser.add_argument("--tumble", type=Path, default=ROOT / "build" / "tumble")
    parser.add_argument("--episodes", type=int, default=4096)
    parser.add_argument("--mujoco-episodes", type=int, default=64, help="the first so many")
    parser.add_argument("--rounds", type=int, default=3, help="the median is given")
    args = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(compare(args, Path(folder)), indent=2))


if __name__ == "__main__":
    main()
