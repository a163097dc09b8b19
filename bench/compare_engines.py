#!/usr/bin/env python3
"""Times `drop` and `track` on one core beside MuJoCo, on the same model, starts and step rate.

Tumble's time is the whole process: reading the clip, fitting, stepping, and writing the default
fields to disk. MuJoCo's is its stepping alone: at its default settings, and at the fastest that
neither diverge, nor sink twice as deep, nor fail to come to rest. They take turns, so that a busy
spell slows all alike, and each ratio is the median of the rounds'. Where there is a GPU and
`mujoco-warp` is installed, both are timed on it too.
"""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import mujoco
from mujoco_scenes import SETTINGS, Scene
from runs import ROOT, processor, stored_steps, time_run

GPU_EPISODES = 8192


def fastest_stable(scene: Scene) -> dict[str, int]:
    timings = [scene.time(settings) for settings in SETTINGS]
    usual = timings[0]
    if usual.diverged:
        raise SystemExit("MuJoCo diverged at its default settings, so its time would mislead")
    stable = [
        (own.steps_per_second, i)
        for i, own in enumerate(timings)
        if not own.diverged
        and own.depth_mm <= 2 * usual.depth_mm + 1
        and own.end_speed <= 2 * usual.end_speed + 0.02
    ]
    return SETTINGS[max(stable)[1]]


def compare(args: argparse.Namespace, preset: str, folder: Path) -> dict[str, Any]:
    out = folder / "out.h5"
    job = [args.clip, f"--preset={preset}", "--duration=4", "--device=cpu"]
    time_run(
        args.tumble,
        out,
        *job,
        f"--episodes={args.mujoco_episodes}",
        "--fields=+motor_target,+reference_pos",
    )
    rig = folder / f"{preset}.xml"
    subprocess.run([args.tumble, "rig", args.clip, f"--set=preset={preset}", "-o", rig], check=True)
    scene = Scene(preset, rig, out, args.mujoco_episodes)
    settings = {"mujoco_default": {}, "mujoco_fastest": fastest_stable(scene)}
    rates: dict[str, list[float]] = {}
    report: dict[str, Any] = {}
    for _ in range(args.rounds):
        for name, compress in (("mujoco_default", "none"), ("mujoco_fastest", "fast")):
            seconds, _ = time_run(
                args.tumble, out, *job, f"--episodes={args.episodes}", f"--compress={compress}"
            )
            rates.setdefault(f"tumble_{compress}", []).append(stored_steps(out) / seconds)
            timing = scene.time(settings[name])
            rates.setdefault(name, []).append(timing.steps_per_second)
            report[name] = {"settings": settings[name], **asdict(timing)}
    for name, values in rates.items():
        report.setdefault(name, {})["steps_per_second"] = round(statistics.median(values))
        for peer in settings if name.startswith("tumble") else []:
            ratios = [ours / theirs for ours, theirs in zip(values, rates[peer], strict=True)]
            report[name][f"times_{peer}"] = round(statistics.median(ratios), 1)
    if has_warp_and_gpu():
        cores = len(os.sched_getaffinity(0))
        seconds, _ = time_run(
            args.tumble,
            out,
            *job,
            "--device=cuda",
            f"--episodes={GPU_EPISODES}",
            "--compress=none",
            cores=cores,
        )
        report["tumble_cuda"] = {"steps_per_second": round(stored_steps(out) / seconds)}
        report["mujoco_warp"] = {"steps_per_second": round(scene.time_on_gpu(GPU_EPISODES))}
    return report


def has_warp_and_gpu() -> bool:
    if importlib.util.find_spec("mujoco_warp") is None:
        return False
    import warp

    warp.config.quiet = True
    return bool(warp.is_cuda_available())


def plot(scenes: dict[str, dict[str, Any]], path: Path) -> None:
    from matplotlib.figure import Figure

    labels = {
        "tumble_none": "Tumble, with its file",
        "tumble_fast": "Tumble, compressed",
        "mujoco_fastest": "MuJoCo, fastest",
        "mujoco_default": "MuJoCo, default",
    }
    figure = Figure(figsize=(8, 1.9), layout="constrained")
    for axes, (preset, report) in zip(
        figure.subplots(1, 2, sharey=True), scenes.items(), strict=True
    ):
        rates = [report[name]["steps_per_second"] / 1e3 for name in labels]
        axes.bar_label(
            axes.barh(list(labels.values()), rates, color=["C0", "C0", "C7", "C7"]), fmt=" %.0f"
        )
        axes.set(
            title=preset,
            xlabel="thousand steps a second on one core",
            xlim=(0, 1.2 * max(rates)),
            ylim=(3.6, -0.6),
        )
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, nargs="?", default=ROOT / "datasets" / "walk.bvh")
    parser.add_argument("--tumble", type=Path, default=ROOT / "build" / "tumble")
    parser.add_argument("--episodes", type=int, default=2048)
    parser.add_argument("--mujoco-episodes", type=int, default=32, help="the first so many")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--plot", type=Path, metavar="FILE.png")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scenes = {preset: compare(args, preset, Path(name)) for preset in ("drop", "track")}
    sizes = {key: getattr(args, key) for key in ("episodes", "mujoco_episodes", "rounds")}
    about = {"processor": processor(), "mujoco_version": mujoco.__version__, "clip": args.clip.name}
    print(json.dumps(about | sizes | scenes, indent=2))
    if args.plot:
        plot(scenes, args.plot)


if __name__ == "__main__":
    main()
