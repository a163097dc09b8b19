"""The figures of docs/results.md: random windows, and the Simulator beside the command."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import tumble

ROOT = Path(__file__).resolve().parents[1]
WALK = ROOT / "datasets" / "walk.bvh"
CHARACTERS = 1024


def time_windows(out: Path, episodes: int) -> None:
    made = tumble.run(WALK, out, preset="track", episodes=episodes, quiet=True)
    windows = tumble.open(out).windows(64)
    chosen = np.random.default_rng(0).integers(len(windows), size=20_000)
    for what in ("first", "again"):
        start = time.perf_counter()
        for index in chosen:
            windows[index]
        rate = len(chosen) / (time.perf_counter() - start)
        print(f"{out.name}, {made.bytes / 1e9:.1f} GB, {what}: {rate:.0f} windows a second")


def simulator_rate(preset: str, frames: int) -> float:
    sim = tumble.Simulator(WALK, CHARACTERS, preset=preset, threads=1, fields=None)
    start = time.perf_counter()
    for _ in range(frames):
        sim.step()
    return CHARACTERS * frames * sim.step_rate / sim.fps / (time.perf_counter() - start)


def native_rates(preset: str, frames: int) -> dict[str, float]:
    command: list[str | Path] = [
        ROOT / "build" / "simulator_speed",
        WALK,
        preset,
        str(CHARACTERS),
        str(frames),
    ]
    return dict(json.loads(subprocess.check_output(command)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=12_000, help="in the dataset")
    args = parser.parse_args()
    for preset in ("track", "drop"):
        # In turns, since the machine's speed wanders.
        rounds = [(simulator_rate(preset, 120), native_rates(preset, 120)) for _ in range(7)]
        print(f"{preset}: {np.median([own for own, _ in rounds]):.0f} steps a second")
        for name in rounds[0][1]:
            print(f"  over {name}: {np.median([own / peer[name] for own, peer in rounds]):.2f}")
    for name in ("file.h5", "folder") if args.episodes else ():
        with tempfile.TemporaryDirectory() as folder:
            time_windows(Path(folder, name), args.episodes)


if __name__ == "__main__":
    main()
