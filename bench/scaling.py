#!/usr/bin/env python3
"""Measures, on whole processes, what threads, writing, more episodes and longer clips cost.

The runs take turns, and each counts with its best time, which a busy spell spoils least.
"""

import argparse
import itertools
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from runs import ROOT, processor, time_run

WALK = ROOT / "datasets" / "walk.bvh"


def make_library(folder: Path, count: int) -> Path:
    """Clips that differ in their legs, their speed and where in the stride they start."""
    head, motion = WALK.read_text().split("Frame Time:")
    rows = motion.splitlines()[1:]
    folder.mkdir()
    for i in range(count):
        own = head.replace("OFFSET 0 -43 0", f"OFFSET 0 {-42 - 2 * i / count} 0")
        kept = rows[i % 17 :]
        own = own.replace(f"Frames: {len(rows)}", f"Frames: {len(kept)}")
        time = f"Frame Time: {0.031 + 0.004 * (i * 7 % count) / count}"
        (folder / f"{i}.bvh").write_text("\n".join([own + time, *kept]) + "\n")
    return folder


def make_long_clip(path: Path, minutes: int) -> Path:
    """The sample walk, forward and backward by turns."""
    head, motion = WALK.read_text().split("Frame Time:")
    time, *rows = motion.splitlines()
    count = minutes * 60 * 30
    kept = itertools.islice(itertools.cycle(rows + rows[-2:0:-1]), count)
    head = head.replace(f"Frames: {len(rows)}", f"Frames: {count}")
    path.write_text("\n".join([f"{head}Frame Time:{time}", *kept]) + "\n")
    return path


def long_clip_cost(args: argparse.Namespace, folder: Path) -> float:
    """The time for 8 episodes of a 60-minute clip, over that for a 6-minute one."""

    def best(minutes: int) -> float:
        job = (
            make_long_clip(folder / "long.bvh", minutes),
            "--preset=track",
            "--episodes=8",
            "--device=cpu",
        )
        return min(time_run(args.tumble, folder / "out.h5", *job)[0] for _ in range(args.rounds))

    return best(60) / best(6)


def measure(
    args: argparse.Namespace, folder: Path, library: Path, best: dict[str, tuple[float, float]]
) -> dict[str, float]:
    def run(
        *options: object, clips: Path = WALK, episodes: int = args.episodes, cores: int = 1
    ) -> tuple[float, float]:
        common = ("--device=cpu", "--duration=4", "--compress=none", f"--episodes={episodes}")
        key = repr((options, clips, episodes, cores))
        own = time_run(args.tumble, folder / "out.h5", clips, *common, *options, cores=cores)
        best[key] = min(own, best.get(key, own))
        return best[key]

    figures = {}
    for preset in ("drop", "track"):
        chosen = f"--preset={preset}"
        plain = run(chosen)[0]
        # One number a frame is as near to no file as a run can get.
        figures[f"{preset}_share_spent_writing"] = 1 - run(chosen, "--fields=com_pos")[0] / plain
        figures[f"{preset}_added_by_compression"] = run(chosen, "--compress=fast")[0] / plain - 1
        figures[f"{preset}_two_threads"] = plain / run(chosen, cores=2)[0]
        # Runs of a single frame give the time to read and fit.
        many, one = (
            run(chosen, clips=clips, episodes=episodes)[0]
            - run(chosen, "--duration=0.03", clips=clips, episodes=episodes)[0]
            for clips, episodes in ((library, 1), (WALK, args.clips))
        )
        figures[f"{preset}_rate_of_many_clips"] = one / many
    (few, few_mib), (many, many_mib) = (
        run("--preset=drop", episodes=n * args.episodes, cores=2) for n in (1, 10)
    )
    return figures | {
        "time_for_ten_times": many / few,
        "peak_mib": few_mib,
        "peak_mib_for_ten_times": many_mib,
    }


def writer_share(tumble: Path) -> float:
    """Of the speed of a plain write of as many bytes. Both are synced."""
    flags = ["--benchmark_filter=^write", "--benchmark_format=json"]
    report = json.loads(subprocess.check_output([tumble.with_name("tumble_bench"), *flags]))
    speeds = {row["name"].split("/")[1]: float(row["bytes"]) for row in report["benchmarks"]}
    return speeds["dataset"] / speeds["plain"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tumble", type=Path, default=ROOT / "build" / "tumble")
    parser.add_argument("--episodes", type=int, default=2048)
    parser.add_argument("--clips", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="to write in; default: the temporary one")
    args = parser.parse_args()
    best: dict[str, tuple[float, float]] = {}
    with tempfile.TemporaryDirectory(dir=args.folder) as name:
        library = make_library(Path(name) / "clips", args.clips)
        *_, figures = (measure(args, Path(name), library, best) for _ in range(args.rounds))
        figures["time_for_ten_times_the_clip"] = long_clip_cost(args, Path(name))
    shares = [writer_share(args.tumble) for _ in range(args.rounds)]
    figures["writer_share_of_plain_write"] = statistics.median(shares)
    about = {"processor": processor(), "episodes": args.episodes, "clips": args.clips}
    print(json.dumps(about | {key: round(value, 2) for key, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
