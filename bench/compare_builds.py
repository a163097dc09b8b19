#!/usr/bin/env python3
"""Times this build beside another build of Tumble, on one core, with the file written.

The two take turns, so that a busy spell slows both alike. Each ratio is the median of the rounds'.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from runs import ROOT, processor, stored_seconds, time_run

# Each preset's episodes.
EPISODES = {"drop": 2048, "fall": 2048, "track": 2048, "unassisted": 1, "stumble": 16}


def compare(args: argparse.Namespace, preset: str, out: Path) -> dict[str, float]:
    job = [args.clip, f"--preset={preset}", f"--episodes={EPISODES[preset]}", "--duration=4"]

    def rate(tumble: Path) -> float:
        seconds, _ = time_run(tumble, out, *job, "--device=cpu")
        return stored_seconds(out) / seconds

    rounds = [(rate(args.tumble), rate(args.other)) for _ in range(args.rounds)]
    return {
        "simulated_seconds_per_second": round(statistics.median(ours for ours, _ in rounds), 1),
        "times_other": round(statistics.median(ours / other for ours, other in rounds), 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other build's program")
    parser.add_argument("clip", type=Path, nargs="?", default=ROOT / "datasets" / "walk.bvh")
    parser.add_argument("--tumble", type=Path, default=ROOT / "build" / "tumble")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        presets = {preset: compare(args, preset, Path(name) / "out.h5") for preset in EPISODES}
    about = {"processor": processor(), "clip": args.clip.name, "rounds": args.rounds}
    print(json.dumps(about | presets, indent=2))


if __name__ == "__main__":
    main()
