"""The report of compare_engines.py, as Markdown."""

from typing import Any

ERRORS = {
    "joint_gap_mm": "Gap in a joint, mm",
    "depth_mm": "Depth in the floor, mm",
    "limits_passed_deg": "Limits passed, °",
}


def aligned(rows: list[list[str]]) -> list[str]:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    rule = ["-" * first, *(":".rjust(width, "-") for width in others)]
    return [
        "| " + " | ".join([name.ljust(first), *map(str.rjust, cells, others)]) + " |"
        for name, *cells in [rows[0], rule, *rows[1:]]
    ]


def preset_lines(preset: str, results: dict[str, Any]) -> list[str]:
    ours = list(results["rows"]["Tumble"]["ratios"])
    rows = [[f"`{preset}`", "Simulated s/s", *(f"{name} ÷" for name in ours), *ERRORS.values()]]
    notes = list(results["notes"])
    for name, row in results["rows"].items():
        speed = f"{row['simulated_seconds_per_second']:,.0f}"
        ratios = (f"{row['ratios'][tumble]:.1f}" for tumble in ours)
        rows.append([name, speed, *ratios, *(f"{row[key]:.1f}" for key in ERRORS)])
        if row["diverged"]:
            notes.append(f"{name}: {row['diverged']} of the episodes diverged.")
    for name, speed in results.get("on_gpu", {}).items():
        notes.append(f"{name} on the GPU: {speed:,.0f} simulated seconds a second.")
    return ["", *aligned(rows), "", *(f"- {note}" for note in notes)]


def to_table(report: dict[str, Any]) -> str:
    lines = [
        f"Simulated seconds a second on one core of {report['processor']}, with {report['clip']}.",
        "A column with ÷ is the speed of that row of Tumble's over each row's.",
        "An error is an episode's worst at any stored frame, averaged over the first "
        f"{report['peer_episodes']}.",
    ]
    for preset, results in report["presets"].items():
        lines += preset_lines(preset, results)
    return "\n".join(lines)
