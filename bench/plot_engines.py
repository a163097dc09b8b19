#!/usr/bin/env python3
"""Draws docs/images/speed.png, from the JSON that compare_engines.py writes."""

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure


def plot(presets: dict[str, Any], path: Path) -> None:
    counts = [len(results["rows"]) for results in presets.values()]
    figure = Figure(figsize=(8, 1 + 0.26 * sum(counts)), layout="constrained")
    panels = figure.subplots(len(counts), sharex=True, height_ratios=counts)
    for axes, (preset, results) in zip(panels, presets.items(), strict=True):
        rows = results["rows"]
        bars = axes.barh(
            list(rows),
            [row["simulated_seconds_per_second"] for row in rows.values()],
            color=["C0" if name.startswith("Tumble") else "C7" for name in rows],
        )
        axes.bar_label(bars, fmt=" {:,.0f}")
        axes.margins(x=0.1)
        axes.set(title=preset, ylim=(len(rows) - 0.4, -0.6))
    panels[-1].set_xlabel("simulated seconds a second, on one core")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, metavar="FILE.json")
    parser.add_argument("output", type=Path, metavar="FILE.png")
    args = parser.parse_args()
    plot(json.loads(args.report.read_text())["presets"], args.output)


if __name__ == "__main__":
    main()
