#!/usr/bin/env python3
"""Plans each clip with `--preset unassisted` on one core, and prints a Markdown table of them all.

Errors are the bodies' mean distance from the same clip under `--preset keyframe`; the pose error is
with the roots together. Jitter is the mean second derivative of that miss. The time is the whole
process's. `--plot` draws the vertical ground force under each foot for the first clip.
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray
from runs import ROOT, core_seconds

FPS = 30
COLUMNS = ["Error, mm", "Pose error, mm", "Jitter, m/s²", "Peak torque, N·m", "Core-s per s"]


@dataclass
class Outcome:
    name: str
    seconds: float
    whole_seconds: float
    followed: bool
    figures: list[float]
    foot_loads: NDArray[np.float64]  # in body weights


def measure(args: argparse.Namespace, clip: Path, folder: Path) -> Outcome:
    name = f"{abs(hash(clip))}.h5"
    planned = args.keep / name if args.keep else folder / name
    settings = [f"--set={setting}" for setting in args.set]
    time = core_seconds(args.tumble, planned, clip, "--preset=unassisted", *settings)
    core_seconds(args.tumble, folder / f"clip{name}", clip, "--preset=keyframe", *settings)
    with h5py.File(planned) as ours, h5py.File(folder / f"clip{name}") as theirs:
        (rig,), (source,) = ours["rigs"].values(), theirs["rigs"].values()
        pos, wanted = rig["frames/body_pos"][()], source["frames/body_pos"][()]
        miss = pos - wanted[: len(pos)]
        errors = [1e3 * miss, 1e3 * (miss - miss[:, :1]), FPS**2 * np.diff(miss, 2, axis=0)]
        figures = [np.linalg.norm(e, axis=-1).mean() if len(e) else np.nan for e in errors]
        figures.append(np.linalg.norm(rig["frames/motor_torque"][()], axis=-1).max(initial=0))
        feet = [body.endswith("_foot") for body in rig["bodies/name"].asstr()[()]]
        weight = -rig["episodes/gravity"][0, 2] * rig["episodes/mass"][0].sum()
        loads = rig["frames/ground_force"][()][:, feet, 2] / weight
        whole, followed = len(wanted) / FPS, rig["episodes/status"][0] == 0
        return Outcome(clip.stem, len(pos) / FPS, whole, followed, [*figures, time / whole], loads)


def print_table(outcomes: list[Outcome]) -> None:
    def row(name: str, followed: str, figures: list[float]) -> None:
        cells = [
            f"{value:.{digits}f}" for value, digits in zip(figures, (0, 0, 1, 0, 1), strict=True)
        ]
        print("|", " | ".join([name.replace("|", "\\|"), followed, *cells]), "|")

    print("|", " | ".join(["Clip", "Followed, s", *COLUMNS]), "|")
    print("|---" + "|---:" * (len(COLUMNS) + 1) + "|")
    for own in outcomes:
        rest = "" if own.followed else f" of {own.whole_seconds:.1f}: **lost**"
        row(own.name, f"{own.seconds:.1f}{rest}", own.figures)
    if whole := [own.figures for own in outcomes if own.followed]:
        row(
            "**Mean of those followed**",
            f"{len(whole)} of {len(outcomes)} clips",
            list(np.mean(whole, axis=0)),
        )


def plot(outcome: Outcome, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 2.4), layout="constrained")
    axes = figure.subplots()
    time = np.arange(1, len(outcome.foot_loads) + 1) / FPS
    axes.plot(time, outcome.foot_loads, label=["left foot", "right foot"])
    axes.set(xlabel="s", ylabel="body weights", xlim=(0, min(6, time[-1])), ylim=(0, 1.7))
    axes.legend(ncols=2, loc="upper right", frameon=False)
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="*", default=[ROOT / "datasets" / "walk.bvh"])
    parser.add_argument("--tumble", type=Path, default=ROOT / "build" / "tumble")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--jobs", type=int, default=1, help="clips at a time")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the datasets here")
    parser.add_argument("--plot", type=Path, metavar="FILE.png")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(args.jobs) as pool:
        outcomes = list(pool.map(lambda clip: measure(args, clip, Path(folder)), args.clips))
    print_table(outcomes)
    if args.plot:
        plot(outcomes[0], args.plot)


if __name__ == "__main__":
    main()
