#!/usr/bin/env python3
"""Makes many true episodes of each clip, on varied bodies, and prints a Markdown table of them.

Times are the whole process's on one thread, with the default fields written. With `--other`, that
build plans the clip's first two episodes, and the table has its cost for one over this build's. It
also has the same ratio for a job of those two episodes alone.
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass
from pathlib import Path

import h5py
import numpy as np
from runs import ROOT, core_seconds

JOB = [
    f"--job={ROOT / 'datasets/examples/body-shapes.toml'}",
    "--preset=unassisted",
    "--fields=body_pos,body_quat,body_vel,body_ang_vel,motor_torque,ground_force,ground_torque",
]
COLUMNS = (
    "Clip|Length, s|Whole|Helped|Searched, %|Error past the plan's, mm|Core-ms per s|Gain|For 2"
)


@dataclass
class Totals:
    clips: int
    clip_seconds: float
    episodes: int
    whole: int
    helped: int  # episodes after the first for which the planner searched
    searched_seconds: float
    extra_error: float  # m, summed over the clips
    cost: float  # core-seconds, as the next two are
    cost_of_two: float = np.nan
    other_cost_of_two: float = np.nan

    def row(self, name: str) -> str:
        each = self.episodes / self.clips
        cells = [
            name.replace("|", "\\|"),
            f"{self.clip_seconds:.1f}",
            f"{self.whole:,}",
            f"{self.helped:,}",
            f"{100 * self.searched_seconds / (self.clip_seconds * (each - 1)):.2f}",
            f"{1000 * self.extra_error / self.clips:.1f}",
            f"{1000 * self.cost / (self.clip_seconds * each):.1f}",
            f"{self.other_cost_of_two / 2 / (self.cost / each):.0f}",
            f"{self.other_cost_of_two / self.cost_of_two:.1f}",
        ]
        return f"| {' | '.join(cells[: -2 if np.isnan(self.cost_of_two) else None])} |"


def measure(args: argparse.Namespace, clip: Path) -> Totals:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out.h5"
        cost = core_seconds(args.tumble, out, clip, *JOB, f"--episodes={args.episodes}")
        with h5py.File(out) as file:
            (rig,) = file["rigs"].values()
            names = ("status", "planned_share", "tracking_error", "length")
            status, share, error, frames = (rig["episodes"][name][()] for name in names)
            seconds = frames / file.attrs["fps"]
        builds = (args.tumble, args.other) if args.other else ()
        of_two = [core_seconds(build, out, clip, *JOB, "--episodes=2") for build in builds]
    searched, extra_error = (share * seconds)[1:], error[1:].mean() - error[0]
    whole, helped = (status == 0).sum(), (searched > 0).sum()
    return Totals(
        1, seconds[0], len(status), whole, helped, searched.sum(), extra_error, cost, *of_two
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="*", default=[ROOT / "datasets" / "walk.bvh"])
    parser.add_argument("--tumble", type=Path, default=ROOT / "build" / "tumble")
    parser.add_argument("--other", type=Path, help="a build that plans every episode")
    parser.add_argument("--episodes", type=int, default=512)
    parser.add_argument("--jobs", type=int, default=1, help="clips at a time")
    args = parser.parse_args()
    with ThreadPoolExecutor(args.jobs) as pool:
        totals = list(pool.map(lambda clip: measure(args, clip), args.clips))
    columns = COLUMNS.split("|")[: None if args.other else -2]
    print("|", " | ".join(columns), "|")
    print("|---" + "|---:" * (len(columns) - 1) + "|")
    for clip, own in zip(args.clips, totals, strict=True):
        print(own.row(clip.stem))
    print(Totals(*map(sum, zip(*map(astuple, totals), strict=True))).row("**All**"))


if __name__ == "__main__":
    main()
